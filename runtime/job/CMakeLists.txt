gyre_library(gyre_job PUBLIC gyre_database gyre_io)
