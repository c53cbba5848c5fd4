gyre_library(gyre_search PUBLIC gyre_plan)
