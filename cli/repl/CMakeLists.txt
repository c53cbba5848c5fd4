find_package(PkgConfig REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET GLOBAL libedit)

gyre_library(gyre_repl PUBLIC gyre_driver gyre_report PRIVATE gyre_reading PkgConfig::libedit)
