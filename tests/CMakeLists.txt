# One GoogleTest program for each folder that holds *_test.cpp files.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  set(target test_${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE nadir_library GTest::gmock_main rapidcheck)
  target_compile_options(${target} PRIVATE -O1)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME ${folder} COMMAND ${target} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
  # A folder may add to its own target, as the thread-sanitized one does.
  include(${CMAKE_CURRENT_SOURCE_DIR}/${folder}/target.cmake OPTIONAL)
endforeach()
