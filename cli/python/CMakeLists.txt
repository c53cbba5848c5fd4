# The compiler and the runtime in one library, for the Python package to load.
add_library(gyre_python MODULE jit_api.cpp)
target_link_libraries(gyre_python PRIVATE gyre_calls gyre_options)
target_link_options(gyre_python PRIVATE LINKER:--gc-sections,--as-needed LINKER:-z,nodelete
                                        LINKER:--version-script=${PROJECT_SOURCE_DIR}/runtime/api/exports.map)
set_property(TARGET gyre_python PROPERTY LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# It is as large as the program, and so gets that one's linker.
set_property(TARGET gyre_python PROPERTY LINK_FLAGS "${CMAKE_EXE_LINKER_FLAGS}")
