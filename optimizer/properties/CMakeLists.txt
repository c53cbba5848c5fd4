gyre_library(gyre_properties PUBLIC gyre_plan)
