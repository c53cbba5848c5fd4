# conda-forge's runtime has no CMake package, and Debian's static one cannot be part of a shared library.
find_path(ANTLR4_INCLUDE_DIR antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(ANTLR4_LIBRARY antlr4-runtime REQUIRED)
find_program(ANTLR4_TOOL antlr4 REQUIRED)

set(out ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(
  OUTPUT GyreLexer.cpp GyreLexer.h GyreParser.cpp GyreParser.h token_kind.h
  COMMAND ${ANTLR4_TOOL} -Dlanguage=Cpp -Werror -encoding UTF-8 -no-listener -package gyre_grammar -o ${out} Gyre.g4
  COMMAND ${CMAKE_COMMAND} -DTOKENS=${out}/Gyre.tokens -DHEADER=${out}/token_kind.h -P token_kinds.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS Gyre.g4 token_kinds.cmake)

add_library(gyre_grammar STATIC GyreLexer.cpp GyreParser.cpp token_kind.h)
set_target_properties(gyre_grammar PROPERTIES UNITY_BUILD ON EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(gyre_grammar SYSTEM PUBLIC ${out} ${ANTLR4_INCLUDE_DIR})
target_compile_options(gyre_grammar PRIVATE -w -fno-char8_t)
target_link_libraries(gyre_grammar PUBLIC ${ANTLR4_LIBRARY})
