gyre_library(gyre_system PUBLIC gyre_base PRIVATE TBB::tbb ${CMAKE_DL_LIBS})

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE installation.cpp PROPERTY COMPILE_DEFINITIONS GYRE_BIN_TO_LIB="${bin_to_lib}")
