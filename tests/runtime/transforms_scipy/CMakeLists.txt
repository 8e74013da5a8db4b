add_executable(transform_files transform_files.cpp)
target_compile_options(transform_files PRIVATE $<$<CONFIG:Release>:-O0>)
target_link_libraries(transform_files PRIVATE test_support)
target_precompile_headers(transform_files REUSE_FROM test_headers)
add_dependencies(tests transform_files)

add_python_test(transforms.scipy scipy_test.py
  MODULES numpy scipy
  ENVIRONMENT TRANSFORM_FILES=$<TARGET_FILE:transform_files>)
set_tests_properties(transforms.scipy PROPERTIES SKIP_REGULAR_EXPRESSION "OK [(]skipped")
