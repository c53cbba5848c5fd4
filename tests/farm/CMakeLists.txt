# A sanitized runtime loads only into a sanitized program. `./dev check-farm` runs this folder's slow tests.
if(NOT GYRE_SANITIZE)
  foreach(name batches refusals results)
    gyre_python_test(farm_${name} unittest tests.farm.test_${name})
    set_property(TEST farm_${name} APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/python)
  endforeach()
endif()
