# Nothing links to these modules, so Gyre builds and runs without them.
find_package(MPI COMPONENTS C)
if(NOT MPI_FOUND)
  message(STATUS "No MPI: this Gyre will run on one process only")
  return()
endif()

add_library(gyre_mpi MODULE transport.cpp)
target_include_directories(gyre_mpi PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(gyre_mpi PRIVATE OMPI_SKIP_MPICXX)
target_link_libraries(gyre_mpi PRIVATE MPI::MPI_C)

# These are loaded into mpirun, which has no sanitizer.
foreach(name loopback signing)
  add_library(gyre_${name} MODULE ${name}.cpp)
  target_include_directories(gyre_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(gyre_${name} PRIVATE -fno-sanitize=all)
  target_link_options(gyre_${name} PRIVATE -fno-sanitize=all LINKER:--as-needed)
  target_link_libraries(gyre_${name} PRIVATE ${CMAKE_DL_LIBS})
endforeach()

set(modules gyre_mpi gyre_loopback gyre_signing)
set_target_properties(${modules} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${modules} DESTINATION ${CMAKE_INSTALL_LIBDIR})
