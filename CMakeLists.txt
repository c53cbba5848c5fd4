cmake_minimum_required(VERSION 3.25)

# In an active conda environment that has a compiler, everything comes from there. Otherwise pip takes the
# compiler that ./dev does, if that is installed.
if(DEFINED ENV{CONDA_PREFIX} AND EXISTS "$ENV{CONDA_PREFIX}/bin/c++")
  list(PREPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
elseif(SKBUILD AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_C_COMPILER NAMES clang-19 cc)
  find_program(CMAKE_CXX_COMPILER NAMES clang++-19 c++)
endif()

project(Gyre VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "A Datalog compiler and runtime")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
if(SKBUILD)
  set(CMAKE_INSTALL_LIBDIR lib)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "from sysconfig import get_path; import os
print(os.path.relpath(get_path('platlib'), get_path('data')), end='')" OUTPUT_VARIABLE GYRE_PYTHON_DIR)
endif()
include(GNUInstallDirs)
include(GyreTargets)
set(GYRE_PYTHON_DIR lib/python3/dist-packages CACHE STRING "Where the Python package goes, within the prefix")

find_package(Boost 1.81 REQUIRED COMPONENTS container)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)

add_subdirectory(runtime)
add_subdirectory(optimizer)
add_subdirectory(grammar)
add_subdirectory(stdlib)
add_subdirectory(compiler)
add_subdirectory(launch)
add_subdirectory(cli)
add_subdirectory(packaging)

option(GYRE_TESTS "Build the tests and the benchmark's tools" ON)
if(GYRE_TESTS)
  find_package(Python3 3.11 REQUIRED)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
