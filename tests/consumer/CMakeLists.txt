# A project outside nadir that links its installed library; tests/oracles/test_package.py builds it.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(nadir 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE nadir::nadir)
