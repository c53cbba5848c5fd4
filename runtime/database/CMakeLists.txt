gyre_library(gyre_database PUBLIC gyre_exec)
