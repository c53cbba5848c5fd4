find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8)

gyre_library(gyre_checkpoint_format PUBLIC gyre_io PRIVATE nlohmann_json::nlohmann_json PkgConfig::XXHASH)
