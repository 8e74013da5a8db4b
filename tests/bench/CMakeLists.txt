file(READ kernels.cl kernels)
file(READ solvers.cl solvers)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels.cl solvers.cl)
file(CONFIGURE OUTPUT kernels.inc CONTENT "R\"kernels(@kernels@@solvers@)kernels\"\n" @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(acl/program|cuda/main|mpi/main)\\.cpp$")
list(FILTER sources EXCLUDE REGEX "/bench/solvers/")
add_executable(heddle-bench ${sources})
heddle_compile_by_folder(heddle-bench)
target_include_directories(heddle-bench PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(heddle-bench
  PRIVATE ${heddle_opencl_definitions} CL_HPP_ENABLE_EXCEPTIONS)
target_link_libraries(heddle-bench PRIVATE heddle::heddle CLI11::CLI11 fmt::fmt OpenCL::OpenCL
  Boost::headers)
include(acl/acl.cmake)
include(mpi/mpi.cmake)
include(cuda/cuda.cmake)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
endif()
add_subdirectory(solvers)
