gyre_library(gyre_system PUBLIC gyre_base PRIVATE TBB::tbb)
