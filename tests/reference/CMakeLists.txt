find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gyre_reference ${sources})
target_link_libraries(gyre_reference PRIVATE gyre_lower nlohmann_json::nlohmann_json)
