find_package(LLVM 19.1 CONFIG REQUIRED)

# Linked statically, which halves the time to the first compiled pipeline.
llvm_map_components_to_libnames(llvm_libraries orcjit scalaropts instcombine bitwriter native)
gyre_library(gyre_codegen PUBLIC gyre_search PRIVATE gyre_image TBB::tbb ${llvm_libraries})
target_include_directories(gyre_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
