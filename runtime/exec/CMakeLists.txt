gyre_library(gyre_exec PUBLIC gyre_exchange gyre_profile)
