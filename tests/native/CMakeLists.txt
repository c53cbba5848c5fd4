gyre_test(native_test gyre_native)
