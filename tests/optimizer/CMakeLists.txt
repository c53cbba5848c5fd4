gyre_python_test(rewrites unittest tests.optimizer.test_rewrites)
