add_library(sample_functors MODULE library/sample_functors.cpp)
target_link_libraries(sample_functors PRIVATE gyre_headers)
set_target_properties(sample_functors PROPERTIES CXX_VISIBILITY_PRESET default)

# Its test builds it for each width. This target gives the linter its flags.
add_library(stateful_functors MODULE EXCLUDE_FROM_ALL library/stateful_functors.cpp)
target_include_directories(stateful_functors PRIVATE ${PROJECT_SOURCE_DIR}/runtime/api/include/gyre/compat)

gyre_test(functions_test gyre_functions)
add_dependencies(functions_test sample_functors)
target_compile_definitions(functions_test PRIVATE FUNCTOR_FOLDER="$<TARGET_FILE_DIR:sample_functors>")

# A sanitized runtime loads only into a sanitized program.
if(NOT GYRE_SANITIZE)
  gyre_python_test(functor_widths unittest tests.functions.test_widths)
  gyre_python_test(stateful_functors unittest tests.functions.test_stateful)
  set_property(TEST functor_widths stateful_functors APPEND PROPERTY ENVIRONMENT
                                                                     PYTHONPATH=${PROJECT_SOURCE_DIR}/python)
endif()
