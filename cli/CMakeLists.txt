find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(command_line|machine_memory).cpp$")
add_executable(gyre ${sources})

# The Python package's library takes the same options.
add_library(gyre_options STATIC command_line.cpp machine_memory.cpp)
target_compile_definitions(gyre_options PRIVATE GYRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(gyre_options PUBLIC gyre_driver gyre_launch gyre_report PRIVATE gyre_reading CLI11::CLI11)

string(LENGTH "${GYRE_SANITIZE}" sanitized)
target_compile_definitions(gyre PRIVATE GYRE_VERSION="${PROJECT_VERSION}"
                                        GYRE_SANITIZED=$<IF:$<BOOL:${sanitized}>,true,false>)
target_link_libraries(gyre PRIVATE gyre_driver gyre_farm gyre_options gyre_repl gyre_system)
add_dependencies(gyre gyre_python gyre_runtime)
if(TARGET gyre_arrow)
  add_dependencies(gyre gyre_arrow)
endif()
if(TARGET gyre_mpi)
  add_dependencies(gyre gyre_mpi gyre_loopback gyre_signing)
endif()
target_link_options(gyre PRIVATE LINKER:--gc-sections,--as-needed)

# The farm runs the Python package, from beside the program in the build tree and otherwise from the prefix.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python ${PROJECT_BINARY_DIR}/python SYMBOLIC)
cmake_path(ABSOLUTE_PATH GYRE_PYTHON_DIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE python_folder)
file(RELATIVE_PATH bin_to_python ${CMAKE_INSTALL_FULL_BINDIR} ${python_folder})
set_property(SOURCE farm_python.cpp PROPERTY COMPILE_DEFINITIONS GYRE_BIN_TO_PYTHON="${bin_to_python}")

gyre_subdirectories()
