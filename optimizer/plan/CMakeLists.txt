gyre_library(gyre_plan PUBLIC gyre_schedule)
