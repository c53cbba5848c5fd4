gyre_library(gyre_launch PUBLIC gyre_cluster gyre_system PRIVATE gyre_driver ${CMAKE_DL_LIBS})
