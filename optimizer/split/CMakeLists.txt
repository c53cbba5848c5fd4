gyre_library(gyre_split PUBLIC gyre_properties)
