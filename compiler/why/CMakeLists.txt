find_package(nlohmann_json REQUIRED)

gyre_library(gyre_why PUBLIC gyre_lower gyre_optimizer gyre_database PRIVATE gyre_syntax nlohmann_json::nlohmann_json)
