cmake_minimum_required(VERSION 3.22...3.31)
project(heddle
  VERSION 0.1.0
  DESCRIPTION "Simulation solvers written as C++ expressions, run as OpenCL kernels"
  LANGUAGES CXX)

option(HEDDLE_BUILD_TOOLS "Build the heddle command" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_BUILD_BENCH "Build the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_INSTALL "Add Heddle's install rules" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_SHARED_LIBS "Build a shared library" OFF)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  # The time goes into kernels, so -O3 would only slow the build.
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${HEDDLE_WARNINGS_AS_ERRORS}>:-Werror>)

include(GNUInstallDirs)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)

set(heddle_opencl_definitions
  CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_TARGET_OPENCL_VERSION=120)

include(cmake/layers.cmake)
include(cmake/file_formats.cmake)
include(cmake/transforms.cmake)
add_subdirectory(elements)
add_subdirectory(generator)
add_subdirectory(runtime)
add_subdirectory(acl)
include(runtime/distributed/mpi/mpi.cmake)

if(HEDDLE_INSTALL)
  include(cmake/install.cmake)
endif()

if(HEDDLE_BUILD_TOOLS OR HEDDLE_BUILD_EXAMPLES OR HEDDLE_BUILD_BENCH)
  find_package(CLI11 2.1 CONFIG REQUIRED)
endif()
if(HEDDLE_BUILD_TOOLS)
  add_subdirectory(runtime/cli tools)
endif()
if(HEDDLE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(HEDDLE_BUILD_BENCH)
  add_subdirectory(tests/bench bench)
endif()

if(HEDDLE_INSTALL)
  add_custom_target(heddle-installable)
  foreach(target heddle heddle-acl heddle-mpi heddle-command)
    if(TARGET ${target})
      add_dependencies(heddle-installable ${target})
    endif()
  endforeach()
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/packages.cmake)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
