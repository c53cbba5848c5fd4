foreach(name library queries documents)
  gyre_python_test(${name} unittest tests.queries.test_${name})
endforeach()
