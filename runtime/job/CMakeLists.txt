gyre_library(gyre_job PUBLIC gyre_exec gyre_io)
