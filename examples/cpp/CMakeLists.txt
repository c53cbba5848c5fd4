cmake_minimum_required(VERSION 3.25)
project(Ranks LANGUAGES CXX)

find_package(Gyre REQUIRED)

gyre_add_library(pagerank ${Gyre_QUERIES_DIR}/pagerank.dl OPTIONS -M NAMED_VERTICES)

add_executable(ranks ranks.cpp)
target_link_libraries(ranks PRIVATE pagerank)
