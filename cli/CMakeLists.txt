find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gyre ${sources})
string(LENGTH "${GYRE_SANITIZE}" sanitized)
target_compile_definitions(gyre PRIVATE GYRE_VERSION="${PROJECT_VERSION}"
                                        GYRE_SANITIZED=$<IF:$<BOOL:${sanitized}>,true,false>)
target_link_libraries(gyre PRIVATE gyre_driver gyre_farm gyre_launch gyre_reading gyre_repl gyre_report
                                   gyre_system CLI11::CLI11)
add_dependencies(gyre gyre_runtime)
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
