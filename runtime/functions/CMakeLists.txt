find_package(PkgConfig REQUIRED)
pkg_check_modules(FFI REQUIRED IMPORTED_TARGET GLOBAL libffi)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
find_library(UNISTRING unistring REQUIRED)

gyre_library(gyre_functions PUBLIC gyre_base PRIVATE PkgConfig::FFI PkgConfig::RE2 ${UNISTRING} TBB::tbb ${CMAKE_DL_LIBS})
target_include_directories(gyre_functions PRIVATE ../api/include)
