# Each folder NAME under tests/ that holds a *_test.cpp becomes the GoogleTest binary NAME_tests.
find_package(GTest CONFIG REQUIRED)

add_library(test_support INTERFACE)
target_include_directories(test_support
  INTERFACE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support INTERFACE HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(test_support INTERFACE $<$<BOOL:${HEDDLE_HAS_VKFFT}>:HEDDLE_HAS_VKFFT>)
target_link_libraries(test_support
  INTERFACE heddle::heddle GTest::gmock fmt::fmt Boost::headers OpenCL::OpenCL Threads::Threads)


# Most of a test's build is these headers, so every suite reuses them precompiled.
file(CONFIGURE OUTPUT test_headers.cxx CONTENT "")
add_library(test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cxx)
target_compile_options(test_headers PRIVATE $<$<CONFIG:Release>:-O0>)
target_link_libraries(test_headers PRIVATE test_support GTest::gmock_main)
target_precompile_headers(test_headers PRIVATE <fmt/core.h> <gmock/gmock.h> <heddle/heddle.hpp>)

file(GLOB_RECURSE folders CONFIGURE_DEPENDS *_test.cpp)
list(TRANSFORM folders REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES folders)

set(results_dir ${CMAKE_CURRENT_BINARY_DIR}/results)
set(registration "
set(environment [[${test_environment}]])
set(results_dir [[${results_dir}]])
include([[${testing_dir}/register_suite.cmake]])\n")
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME suite)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${suite}_tests ${sources})
  heddle_compile_by_folder(${suite}_tests)
  # What is no test stays apart, since other binaries take its object.
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP parts)
  target_compile_options(${suite}_tests PRIVATE $<$<CONFIG:Release>:-O0>)
  target_link_libraries(${suite}_tests PRIVATE test_support GTest::gmock_main)
  target_precompile_headers(${suite}_tests REUSE_FROM test_headers)
  # One place under every generator, which $<0:> ensures.
  set_target_properties(${suite}_tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}$<0:>)
  add_dependencies(suites ${suite}_tests)
  string(APPEND registration
    "register_suite(${suite} [[${CMAKE_CURRENT_BINARY_DIR}/${suite}_tests]])\n")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/suites.cmake "${registration}")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/suites.cmake)

configure_file(${testing_dir}/CTestCustom.cmake.in ${PROJECT_BINARY_DIR}/CTestCustom.cmake @ONLY)
