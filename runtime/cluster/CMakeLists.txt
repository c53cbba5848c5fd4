gyre_library(gyre_cluster PUBLIC gyre_base PRIVATE Boost::boost)
gyre_subdirectories()
