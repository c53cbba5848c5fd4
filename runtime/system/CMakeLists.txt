gyre_library(gyre_system PRIVATE TBB::tbb)
