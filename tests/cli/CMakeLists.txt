gyre_python_test(cli unittest tests.cli.test_reports tests.cli.test_commands tests.cli.test_stopping)
