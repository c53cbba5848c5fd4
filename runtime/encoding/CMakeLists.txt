gyre_library(gyre_encoding PUBLIC gyre_storage)
