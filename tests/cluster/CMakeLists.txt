# Open MPI leaks, and synchronises in ways that ThreadSanitizer cannot see.
if(TARGET gyre_mpi AND NOT GYRE_SANITIZE)
  gyre_python_test(cluster unittest tests.cluster.test_processes tests.cluster.test_faults tests.cluster.test_hosts
                   tests.cluster.test_outsiders tests.cluster.test_streams tests.cluster.test_deep_records)
  gyre_python_test(cluster_random tests.random.main)
  set_property(TEST cluster_random APPEND PROPERTY ENVIRONMENT GYRE_CLUSTER=1 GYRE_SEEDS=0-11)
endif()
