# It is also loaded into programs that have no sanitizer's runtime.
add_library(gyre_crash MODULE library/crash.cpp)
target_compile_options(gyre_crash PRIVATE -fno-sanitize=all)
target_link_options(gyre_crash PRIVATE -fno-sanitize=all)
set_target_properties(gyre_crash PROPERTIES CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

gyre_test(row_bytes_test gyre_base)
foreach(name cases folder resuming)
  gyre_python_test(checkpoint_${name} unittest tests.checkpoint.test_${name})
endforeach()
if(TARGET gyre_mpi AND NOT GYRE_SANITIZE)
  gyre_python_test(checkpoint_processes unittest tests.checkpoint.test_processes)
endif()
