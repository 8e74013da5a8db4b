# Has what ASL's build offers to its src/acl, and shared libraries that use ACL as ASL's do.
cmake_minimum_required(VERSION 3.22)
project(like_asl LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}$<0:>)
set(BUILD_SHARED_LIBS ON)
set(ASL_INSTALL_INCLUDEDIR include/ASL)
function(install_sublib target headers)
  install(TARGETS ${target} EXPORT ASLTargets)
endfunction()

add_library(aslcommon INTERFACE)
add_subdirectory(src/acl)

include_directories(src)
add_library(solver src/solver.cpp)
target_link_libraries(solver PRIVATE aslacl)
add_executable(main src/main.cpp)
target_link_libraries(main PRIVATE solver aslacl)
