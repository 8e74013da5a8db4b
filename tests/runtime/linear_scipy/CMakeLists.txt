add_executable(solve_files solve_files.cpp)
target_compile_options(solve_files PRIVATE $<$<CONFIG:Release>:-O0>)
target_link_libraries(solve_files PRIVATE test_support)
target_precompile_headers(solve_files REUSE_FROM test_headers)
add_dependencies(tests solve_files)

add_python_test(linear.scipy direct_solves_test.py
  MODULES numpy scipy
  ENVIRONMENT SOLVE_FILES=$<TARGET_FILE:solve_files>)
