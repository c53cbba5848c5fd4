gyre_library(gyre_launch PUBLIC gyre_cluster PRIVATE gyre_driver gyre_system ${CMAKE_DL_LIBS})
