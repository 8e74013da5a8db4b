add_scipy_test(transforms.scipy scipy_test.py transform_files)
set_tests_properties(transforms.scipy PROPERTIES SKIP_REGULAR_EXPRESSION "OK [(]skipped")
