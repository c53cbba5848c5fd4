find_package(nlohmann_json REQUIRED)

gyre_library(gyre_checkpoint_format PUBLIC gyre_io PRIVATE nlohmann_json::nlohmann_json PkgConfig::XXHASH)
