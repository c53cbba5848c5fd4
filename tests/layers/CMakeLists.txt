gyre_python_test(layers unittest tests.layers.test_includes)
