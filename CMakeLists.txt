cmake_minimum_required(VERSION 3.25)
project(Gyre VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "A Datalog compiler and runtime")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GyreTargets)

find_package(Boost 1.81 REQUIRED COMPONENTS container)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)

add_subdirectory(runtime)
add_subdirectory(optimizer)
add_subdirectory(grammar)
add_subdirectory(stdlib)
add_subdirectory(compiler)
add_subdirectory(cli)

option(GYRE_TESTS "Build the tests and the benchmark's tools" ON)
if(GYRE_TESTS)
  find_package(Python3 3.11 REQUIRED)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
