find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)

gyre_library(gyre_io PUBLIC gyre_base
             PRIVATE TBB::tbb nlohmann_json::nlohmann_json SQLite::SQLite3 ZLIB::ZLIB zstd::libzstd_shared)
