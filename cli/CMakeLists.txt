find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gyre ${sources})
string(LENGTH "${GYRE_SANITIZE}" sanitized)
target_compile_definitions(gyre PRIVATE GYRE_VERSION="${PROJECT_VERSION}"
                                        GYRE_SANITIZED=$<IF:$<BOOL:${sanitized}>,true,false>)
target_link_libraries(gyre PRIVATE gyre_driver gyre_repl gyre_report CLI11::CLI11 ${CMAKE_DL_LIBS})
add_dependencies(gyre gyre_runtime)
if(TARGET gyre_mpi)
  add_dependencies(gyre gyre_mpi gyre_loopback)
endif()
target_link_options(gyre PRIVATE LINKER:--gc-sections,--as-needed)

gyre_subdirectories()
