# pip runs this. It takes an installed Heddle, or else builds the one around this folder.
cmake_minimum_required(VERSION 3.22...3.31)
project(colony LANGUAGES CXX)

find_package(heddle 0.1 QUIET)
if(NOT heddle_FOUND)
  add_subdirectory(../.. heddle EXCLUDE_FROM_ALL)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_path(DLPACK_HEADERS dlpack/dlpack.h PATH_SUFFIXES tvm_ffi/include REQUIRED)

nanobind_add_module(_solver bindings.cpp)
target_include_directories(_solver SYSTEM PRIVATE ${DLPACK_HEADERS})
target_link_libraries(_solver PRIVATE heddle::heddle)
install(TARGETS _solver DESTINATION colony)
