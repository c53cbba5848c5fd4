gyre_python_test(lowering unittest tests.lowering.test_facts tests.lowering.test_inlining
                 tests.lowering.test_subsumption tests.lowering.test_tables)
