gyre_library(gyre_driver PUBLIC gyre_lower gyre_optimizer gyre_codegen gyre_job PRIVATE gyre_checkpoint gyre_syntax)

# `gyre compile` copies the C interface into each header, and links each library against the runtime.
set(interface_file ${PROJECT_SOURCE_DIR}/runtime/api/include/gyre/gyre.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${interface_file})
file(READ ${interface_file} interface)
string(REGEX REPLACE "/. NOLINT[^\n]*\n" "" interface "${interface}")
file(CONFIGURE OUTPUT gyre_interface.inc CONTENT "R\"gyre(@interface@)gyre\"\n" @ONLY)
set_property(SOURCE compile.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE installation.cpp PROPERTY COMPILE_DEFINITIONS GYRE_BIN_TO_LIB="${bin_to_lib}")
set_property(SOURCE invocation.cpp PROPERTY COMPILE_DEFINITIONS GYRE_VERSION="${PROJECT_VERSION}")
set_property(SOURCE compile_link.cpp PROPERTY COMPILE_DEFINITIONS
                                              GYRE_RUNTIME_FILE="$<TARGET_SONAME_FILE_NAME:gyre_runtime>")
target_link_libraries(gyre_driver PRIVATE gyre_image gyre_system)
