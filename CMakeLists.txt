cmake_minimum_required(VERSION 3.25)
project(nadir VERSION 0.1.1 LANGUAGES C CXX
        DESCRIPTION "Bayesian inference on patients' biomarker histories")

option(NADIR_TESTS "Build the tests" ON)
option(NADIR_BENCHMARKS "Build the kernel benchmarks" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-fno-math-errno>")

include(cmake/Dependencies.cmake)
include(cmake/Presets.cmake)

# One object library a folder, so that a unity build makes one unit of each.
function(nadir_folder target folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${target} OBJECT ${sources})
  target_link_libraries(${target} PRIVATE nadir_dependencies)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endfunction()

add_library(nadir_library STATIC ${NADIR_PRESETS_SOURCE})
set_target_properties(nadir_library PROPERTIES OUTPUT_NAME nadir)
target_link_libraries(nadir_library PUBLIC nadir_dependencies)
target_include_directories(nadir_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/host/include>)

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} host/*.cpp)
list(TRANSFORM host_sources REPLACE "/[^/]*$" "" OUTPUT_VARIABLE host_folders)
list(REMOVE_DUPLICATES host_folders)
list(REMOVE_ITEM host_folders host/cli)
foreach(folder IN LISTS host_folders)
  string(MAKE_C_IDENTIFIER ${folder} target)
  nadir_folder(${target} ${folder})
  target_sources(nadir_library PRIVATE $<TARGET_OBJECTS:${target}>)
endforeach()

include(cmake/Kernels.cmake)

nadir_folder(host_cli host/cli)
add_executable(nadir $<TARGET_OBJECTS:host_cli>)
target_link_libraries(nadir PRIVATE nadir_library)

if(NADIR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(NADIR_BENCHMARKS)
  add_subdirectory(bench)
endif()
include(cmake/Packaging.cmake OPTIONAL)
