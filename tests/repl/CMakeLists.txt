foreach(name pipe terminal changes editing)
  gyre_python_test(repl_${name} unittest tests.repl.test_${name})
endforeach()
