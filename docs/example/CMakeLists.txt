cmake_minimum_required(VERSION 3.22)
project(by_prefix LANGUAGES CXX)

find_package(perfsift REQUIRED)
add_executable(by_prefix by_prefix.cpp)
target_link_libraries(by_prefix PRIVATE perfsift::library)
