gyre_library(gyre_lower PUBLIC gyre_plan PRIVATE gyre_check gyre_functions)
