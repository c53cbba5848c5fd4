find_package(LLVM 19.1 CONFIG REQUIRED)

# Linked statically, which halves the time to the first compiled pipeline.
llvm_map_components_to_libnames(llvm_libraries orcjit scalaropts instcombine native)
gyre_library(gyre_native PUBLIC gyre_base PRIVATE PkgConfig::XXHASH ${llvm_libraries})
target_include_directories(gyre_native SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

# What a function of the IR compiles to depends on these files, so stored code is kept under their digest.
gyre_digest(digest ir.h llvm_module.cpp machine.cpp)
set_property(SOURCE machine.cpp PROPERTY COMPILE_DEFINITIONS GYRE_BACK_END="${digest}")
