find_package(SQLite3 REQUIRED)

gyre_test(io_test gyre_io TBB::tbb SQLite::SQLite3)
