gyre_test(live_test gyre_driver)
gyre_python_test(live_blocks unittest tests.live.test_blocks)
