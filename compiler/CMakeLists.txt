gyre_subdirectories()
