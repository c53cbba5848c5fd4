foreach(tool generate baseline)
  add_executable(gyre_${tool} ${tool}.cpp)
  target_link_libraries(gyre_${tool} PRIVATE TBB::tbb)
endforeach()
