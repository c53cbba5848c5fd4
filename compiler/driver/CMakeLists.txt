gyre_library(gyre_driver PUBLIC gyre_lower gyre_optimizer gyre_codegen gyre_instance gyre_job
             PRIVATE gyre_checkpoint gyre_grammar gyre_syntax gyre_why)

# `gyre compile` copies the C interface into each header, and links each library against the runtime.
set(interface_file ${PROJECT_SOURCE_DIR}/runtime/api/include/gyre/gyre.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${interface_file})
file(READ ${interface_file} interface)
string(REGEX REPLACE "/. NOLINT[^\n]*\n" "" interface "${interface}")
file(CONFIGURE OUTPUT gyre_interface.inc CONTENT "R\"gyre(@interface@)gyre\"\n" @ONLY)
set_property(SOURCE compile.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

set_property(SOURCE invocation.cpp PROPERTY COMPILE_DEFINITIONS GYRE_VERSION="${PROJECT_VERSION}")
set_property(SOURCE compile_link.cpp PROPERTY COMPILE_DEFINITIONS
                                              GYRE_RUNTIME_FILE="$<TARGET_SONAME_FILE_NAME:gyre_runtime>")
target_link_libraries(gyre_driver PRIVATE gyre_system)
