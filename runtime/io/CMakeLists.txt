find_package(EXPAT REQUIRED)
find_package(Iconv REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(SERD IMPORTED_TARGET GLOBAL serd-0)

gyre_library(gyre_io PUBLIC gyre_base
             PRIVATE gyre_system EXPAT::EXPAT Iconv::Iconv PkgConfig::DEFLATE PkgConfig::RE2 TBB::tbb nlohmann_json::nlohmann_json
                     SQLite::SQLite3 ZLIB::ZLIB zstd::libzstd_shared)

file(GLOB arrow_sources CONFIGURE_DEPENDS arrow/*.cpp)
target_sources(gyre_io PRIVATE ${arrow_sources})
add_subdirectory(arrow/helper)

# conda-forge has no serd.
if(SERD_FOUND)
  target_link_libraries(gyre_io PRIVATE PkgConfig::SERD)
  set_property(SOURCE rdf.cpp PROPERTY COMPILE_DEFINITIONS GYRE_HAS_SERD)
else()
  message(WARNING "serd was not found, so this build will refuse N-Triples and Turtle")
endif()
