gyre_library(gyre_cluster PUBLIC gyre_base)
