gyre_library(gyre_base PUBLIC fmt::fmt Boost::container PRIVATE TBB::tbb)
