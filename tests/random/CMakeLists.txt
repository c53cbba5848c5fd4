gyre_python_test(random tests.random.main)
set_property(TEST random PROPERTY TIMEOUT 3600)
