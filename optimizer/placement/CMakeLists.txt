gyre_library(gyre_placement PUBLIC gyre_split)
