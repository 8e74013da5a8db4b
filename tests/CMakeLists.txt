# Tests are found by where they lie; each file included here says how.
set(testing_dir ${PROJECT_SOURCE_DIR}/cmake/testing)
set(test_environment HEDDLE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/kernel-cache)

add_custom_target(tests)  # everything that ctest runs
add_custom_target(suites)  # the GoogleTest binaries alone
add_dependencies(tests suites)

include(${testing_dir}/suites.cmake)
