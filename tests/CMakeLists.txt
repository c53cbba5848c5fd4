find_package(doctest REQUIRED)

add_library(gyre_test_main STATIC main.cpp)
target_link_libraries(gyre_test_main PUBLIC doctest::doctest)
target_compile_definitions(gyre_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                 GYRE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

gyre_subdirectories()
