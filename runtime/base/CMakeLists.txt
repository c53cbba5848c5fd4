find_package(PkgConfig REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8)

gyre_library(gyre_base PUBLIC fmt::fmt Boost::container PRIVATE PkgConfig::XXHASH TBB::tbb)
