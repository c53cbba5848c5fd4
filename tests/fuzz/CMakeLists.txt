# libFuzzer targets, for a build folder of their own:
#   cmake -B build/fuzz -DCMAKE_CXX_COMPILER=clang++-19 -DGYRE_FUZZ=ON -DGYRE_SANITIZE=address,undefined,fuzzer-no-link
option(GYRE_FUZZ "Build the libFuzzer targets; needs clang" OFF)

# gyre_fuzzer(NAME [libraries]): NAME.cpp as a fuzzer. Without GYRE_FUZZ it is known to the linter, and not built.
function(gyre_fuzzer name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  if(NOT GYRE_FUZZ)
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

gyre_fuzzer(fuzz_readers gyre_io)
gyre_fuzzer(fuzz_front_end gyre_lower gyre_syntax)
gyre_fuzzer(fuzz_checkpoint gyre_checkpoint_format)
