gyre_python_test(why unittest tests.why.test_why)
