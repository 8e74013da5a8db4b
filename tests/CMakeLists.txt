# Tests are found by where they lie; each file included here says how.
set(testing_dir ${PROJECT_SOURCE_DIR}/cmake/testing)
set(test_environment HEDDLE_VERIFY=1 HEDDLE_CACHE=off)  # storing a kernel makes PoCL build it twice

add_custom_target(tests)  # everything that ctest runs
add_custom_target(suites)  # the GoogleTest binaries alone
add_dependencies(tests suites)

include(${testing_dir}/suites.cmake)
include(${testing_dir}/compile_errors.cmake)
include(${testing_dir}/python.cmake)
include(${testing_dir}/docs.cmake)
include(acl/acl.cmake)

add_test(NAME setup COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/setup.sh)
set_tests_properties(setup PROPERTIES TIMEOUT 60)

add_test(NAME layering
  COMMAND ${CMAKE_COMMAND} -D root=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)
# These link only if a layer calls nothing in those that come after it.
file(CONFIGURE OUTPUT empty_main.cxx CONTENT "int main() {}\n")
set(layers "")
foreach(layer elements generator)
  list(APPEND layers heddle-${layer})
  add_executable(${layer}_links_alone ${CMAKE_CURRENT_BINARY_DIR}/empty_main.cxx)
  target_link_libraries(${layer}_links_alone PRIVATE ${layers})
  add_dependencies(tests ${layer}_links_alone)
endforeach()

find_path(HEDDLE_CUDA_HEADERS cuda.h HINTS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(HEDDLE_CUDA_HEADERS)
  target_include_directories(cuda_tests SYSTEM PRIVATE ${HEDDLE_CUDA_HEADERS})
endif()

target_compile_definitions(io_tests PRIVATE ${heddle_file_formats})
target_compile_definitions(particles_tests PRIVATE ${heddle_file_formats})
target_compile_definitions(schedules_tests PRIVATE ${heddle_file_formats})
add_subdirectory(runtime/io_exchange)
add_subdirectory(runtime/linear_scipy)
add_subdirectory(runtime/poisson_scipy)
add_subdirectory(runtime/transforms_scipy)

# Open MPI refuses to run as root, or on more ranks than cores, unless it is told to.
set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
if(HEDDLE_HAS_MPI)
  add_subdirectory(runtime/distributed)
else()
  add_test(NAME mpi.cases COMMAND ${CMAKE_COMMAND} -E echo "Heddle is built without MPI")
  set_tests_properties(mpi.cases PROPERTIES SKIP_REGULAR_EXPRESSION "without MPI")
endif()

add_subdirectory(package)
add_subdirectory(python)

if(HEDDLE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
