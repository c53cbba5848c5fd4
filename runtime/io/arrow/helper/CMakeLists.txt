# Arrow's own CMake package would bring the other packages of its prefix into this build.
set(GYRE_ARROW_PREFIX "" CACHE PATH "A conda environment that has libparquet, if Gyre is not built in one")
find_path(PARQUET_INCLUDE_DIR parquet/arrow/reader.h HINTS ${GYRE_ARROW_PREFIX}/include)
find_library(PARQUET_LIBRARY parquet HINTS ${GYRE_ARROW_PREFIX}/lib)
find_library(ARROW_LIBRARY arrow HINTS ${GYRE_ARROW_PREFIX}/lib)
if(NOT PARQUET_INCLUDE_DIR OR NOT PARQUET_LIBRARY OR NOT ARROW_LIBRARY)
  message(WARNING "Apache Arrow was not found, so this build will refuse Parquet and Arrow files. "
                  "With micromamba on the path, ./dev build gets it.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gyre_arrow ${sources})
set_property(TARGET gyre_arrow PROPERTY OUTPUT_NAME gyre-arrow)
target_include_directories(gyre_arrow PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(gyre_arrow SYSTEM PRIVATE ${PARQUET_INCLUDE_DIR})
target_compile_options(gyre_arrow PRIVATE -fno-sanitize=all)
target_link_libraries(gyre_arrow PRIVATE ${PARQUET_LIBRARY} ${ARROW_LIBRARY})
# This kind of search path also serves the libraries' own libraries, so all get the prefix's C++ runtime.
target_link_options(gyre_arrow PRIVATE -fno-sanitize=all LINKER:--allow-shlib-undefined,--disable-new-dtags)
