add_library(sample_functors MODULE library/sample_functors.cpp)
set_target_properties(sample_functors PROPERTIES CXX_VISIBILITY_PRESET default)

gyre_test(functions_test gyre_functions)
add_dependencies(functions_test sample_functors)
target_compile_definitions(functions_test PRIVATE FUNCTOR_FOLDER="$<TARGET_FILE_DIR:sample_functors>")
