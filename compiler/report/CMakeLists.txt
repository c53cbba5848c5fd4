find_package(nlohmann_json REQUIRED)

gyre_library(gyre_report PUBLIC gyre_optimizer gyre_exec PRIVATE nlohmann_json::nlohmann_json)
