# Nothing links to these two modules, so Gyre builds and runs without them.
find_package(MPI COMPONENTS C)
if(NOT MPI_FOUND)
  message(STATUS "No MPI: this Gyre will run on one process only")
  return()
endif()

add_library(gyre_mpi MODULE transport.cpp)
target_include_directories(gyre_mpi PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(gyre_mpi PRIVATE OMPI_SKIP_MPICXX)
target_link_libraries(gyre_mpi PRIVATE MPI::MPI_C)

add_library(gyre_loopback MODULE loopback.cpp)
# It is loaded into mpirun, which has no sanitizer.
target_compile_options(gyre_loopback PRIVATE -fno-sanitize=all)
target_link_options(gyre_loopback PRIVATE -fno-sanitize=all LINKER:--as-needed)

set_target_properties(gyre_mpi gyre_loopback PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                                        INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS gyre_mpi gyre_loopback DESTINATION ${CMAKE_INSTALL_LIBDIR})
