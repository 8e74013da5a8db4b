add_executable(poisson_files poisson_files.cpp)
target_compile_options(poisson_files PRIVATE $<$<CONFIG:Release>:-O0>)
target_link_libraries(poisson_files PRIVATE test_support)
target_precompile_headers(poisson_files REUSE_FROM test_headers)
add_dependencies(tests poisson_files)

add_python_test(poisson.scipy spsolve_test.py
  MODULES numpy scipy
  ENVIRONMENT POISSON_FILES=$<TARGET_FILE:poisson_files>)
