gyre_python_test(rewrites unittest tests.optimizer.test_rewrites)
gyre_python_test(strategies unittest tests.optimizer.test_strategies)
gyre_python_test(plans unittest tests.optimizer.test_plans)
gyre_python_test(growth unittest tests.optimizer.test_growth)
