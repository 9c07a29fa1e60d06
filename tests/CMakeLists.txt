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

# The program with the mock GPU. Its objects come first, so the linker leaves out the library's CUDA.
if(NADIR_CUDA)
  nadir_mock_kernels(kernels_mock ${PROJECT_SOURCE_DIR}/kernels/entries)
  add_executable(nadir_mock_gpu gpu/mock_device.cpp $<TARGET_OBJECTS:kernels_mock> $<TARGET_OBJECTS:host_cli>)
  target_link_libraries(nadir_mock_gpu PRIVATE nadir_library)
  set_target_properties(nadir_mock_gpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
