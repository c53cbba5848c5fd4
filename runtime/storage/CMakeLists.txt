find_package(hwy CONFIG REQUIRED)

gyre_library(gyre_storage PUBLIC gyre_schedule TBB::tbb PRIVATE hwy::hwy_contrib)
