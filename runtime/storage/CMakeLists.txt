gyre_library(gyre_storage PUBLIC gyre_schedule TBB::tbb)
