gyre_library(gyre_reading PUBLIC gyre_io PRIVATE CLI11::CLI11)
