# Compiler settings, and the functions that turn a folder into a target.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

set(GYRE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(GYRE_SANITIZE)
  # The check of function pointers reads a signature that generated code does not have.
  add_compile_options(-O1 -fsanitize=${GYRE_SANITIZE} -fno-sanitize=function -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GYRE_SANITIZE})
endif()

# gyre_library(NAME [target_link_libraries arguments]): the sources of the current folder as one library.
function(gyre_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${name} ${ARGN})
endfunction()

# gyre_digest(VARIABLE [patterns]): a short digest of some files, which is made again when one changes.
function(gyre_digest variable)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(digest "")
  foreach(file IN LISTS files)
    file(SHA256 ${file} own)
    string(SHA256 digest ${digest}${own})
  endforeach()
  string(SUBSTRING ${digest} 0 12 digest)
  set(${variable} ${digest} PARENT_SCOPE)
endfunction()

# gyre_test(NAME [libraries]): the sources of the current folder as one doctest program.
function(gyre_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE gyre_test_main ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# Adds every folder below the current one that has a CMakeLists.txt.
function(gyre_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# gyre_python_test(NAME [arguments of `python -m`]): finds the built programs in $GYRE and $GYRE_REFERENCE.
function(gyre_python_test name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(TEST ${name} PROPERTY ENVIRONMENT GYRE=${PROJECT_BINARY_DIR}/gyre
                                                 GYRE_REFERENCE=${PROJECT_BINARY_DIR}/gyre_reference
                                                 GYRE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache
                                                 "GYRE_SANITIZE=${GYRE_SANITIZE}")
endfunction()
