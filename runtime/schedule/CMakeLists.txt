gyre_library(gyre_schedule PUBLIC gyre_base)
