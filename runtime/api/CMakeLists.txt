# A library's code and image depend on the layouts in these files, so their digest is the format's version.
gyre_digest(digest image.* ../farm/job_files.h ../io/input.h ../schedule/*.h ../base/*.h)

# What the compiler shares with the runtime.
add_library(gyre_image STATIC image.cpp catalog.cpp)
target_include_directories(gyre_image PUBLIC include)
target_link_libraries(gyre_image PUBLIC gyre_schedule)
set_property(SOURCE image.cpp PROPERTY COMPILE_DEFINITIONS GYRE_IMAGE_FORMAT="Gyre ${PROJECT_VERSION}-${digest}")

add_library(gyre_instance STATIC columns.cpp instance.cpp)
target_link_libraries(gyre_instance PUBLIC gyre_image gyre_job)

# The Python package's library has these too.
add_library(gyre_calls OBJECT c_api.cpp calls.cpp farm_worker.cpp library_code.cpp python_support.cpp)
target_link_libraries(gyre_calls PUBLIC gyre_farm_runtime gyre_instance gyre_system TBB::tbb)

add_library(gyre_runtime SHARED)
target_link_libraries(gyre_runtime PRIVATE gyre_calls)
# Never unloaded, since oneTBB's threads outlive the instances.
target_link_options(gyre_runtime PRIVATE LINKER:--gc-sections LINKER:-z,nodelete
                                         LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(gyre_runtime PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
