# Embeds every *.dl of this folder, for `.include "std/NAME.dl"`.
file(GLOB programs CONFIGURE_DEPENDS *.dl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${programs})

set(entries "")
foreach(program IN LISTS programs)
  get_filename_component(name ${program} NAME)
  file(READ ${program} text)
  string(APPEND entries "    {\"std/${name}\", R\"gyre_stdlib(${text})gyre_stdlib\"},\n")
endforeach()

file(CONFIGURE OUTPUT standard_library.cpp @ONLY CONTENT [[
#include "compiler/syntax/standard_library.h"

const std::map<std::string_view, std::string_view>& gyre::syntax::standard_library() {
  static const std::map<std::string_view, std::string_view> files{
@entries@  };
  return files;
}
]])

add_library(gyre_stdlib STATIC ${CMAKE_CURRENT_BINARY_DIR}/standard_library.cpp)
set_target_properties(gyre_stdlib PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(gyre_stdlib PRIVATE ${PROJECT_SOURCE_DIR})
