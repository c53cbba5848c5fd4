gyre_python_test(cases unittest tests.cases.test_cases)
