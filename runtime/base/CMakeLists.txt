gyre_library(gyre_base PUBLIC fmt::fmt PRIVATE TBB::tbb)
