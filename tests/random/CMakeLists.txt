gyre_python_test(random tests.random.main)
set_property(TEST random PROPERTY TIMEOUT 3600)
# A sanitized runtime loads only into a sanitized program.
if(GYRE_SANITIZE)
  set_property(TEST random APPEND PROPERTY ENVIRONMENT GYRE_MODES=run,partitions,repl,live)
endif()
