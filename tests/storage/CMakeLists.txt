gyre_test(storage_test gyre_storage)
