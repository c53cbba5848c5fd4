gyre_library(gyre_codegen PUBLIC gyre_search gyre_native PRIVATE gyre_image TBB::tbb)
