add_executable(gyre_run_library run_library.cpp)
target_link_libraries(gyre_run_library PRIVATE gyre_headers ${CMAKE_DL_LIBS})

gyre_python_test(compiled_cases unittest tests.embedding.test_cases)
# A sanitized runtime loads only into a sanitized program.
if(NOT GYRE_SANITIZE)
  foreach(name instances resuming compile installed changes sessions frames)
    gyre_python_test(embedding_${name} unittest tests.embedding.test_${name})
    set_property(TEST embedding_${name} APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/python)
  endforeach()
endif()
