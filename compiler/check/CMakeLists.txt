gyre_library(gyre_check PUBLIC gyre_plan gyre_syntax)
