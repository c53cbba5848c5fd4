gyre_python_test(why unittest tests.why.test_why)
# A sanitized runtime loads only into a sanitized program.
if(NOT GYRE_SANITIZE)
  gyre_python_test(why_python unittest tests.why.test_python)
  set_property(TEST why_python APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/python)
endif()
