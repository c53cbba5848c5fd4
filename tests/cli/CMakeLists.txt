gyre_python_test(cli unittest tests.cli.test_reports tests.cli.test_commands tests.cli.test_stopping)
gyre_python_test(replacing unittest tests.cli.test_replacing)
gyre_python_test(side_by_side unittest tests.cli.test_side_by_side.SideBySideTest)
gyre_python_test(limits unittest tests.cli.test_limits.OutputFaultsTest tests.cli.test_limits.SizesTest)
gyre_python_test(large_programs unittest tests.cli.test_large_programs)
# A sanitizer's own memory would count against the limit.
if(NOT GYRE_SANITIZE)
  gyre_python_test(million_facts unittest tests.cli.test_limits.MillionFactsTest)
  gyre_python_test(cpu_quota unittest tests.cli.test_cpu_quota)
endif()

gyre_test(machine_memory_test gyre_system TBB::tbb)
target_sources(machine_memory_test PRIVATE ${PROJECT_SOURCE_DIR}/cli/machine_memory.cpp)
target_include_directories(machine_memory_test PRIVATE ${PROJECT_SOURCE_DIR})
