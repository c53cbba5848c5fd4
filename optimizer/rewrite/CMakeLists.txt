gyre_library(gyre_rewrite PUBLIC gyre_split)
