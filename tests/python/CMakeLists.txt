# Installs examples/python and the module in extension/ with pip, and uses them.
if(NOT HEDDLE_INSTALL)
  return()
endif()
add_test(NAME python.pip
  COMMAND ${testing_dir}/if_full.sh ${testing_dir}/python.sh "pip numpy"
          ${CMAKE_CURRENT_SOURCE_DIR}/install_and_test.py ${PROJECT_BINARY_DIR}/tests/package/work/prefix
          ${CMAKE_CURRENT_BINARY_DIR}/work)
set_tests_properties(python.pip PROPERTIES
  ENVIRONMENT "${test_environment}" FIXTURES_REQUIRED installed SKIP_RETURN_CODE 77 TIMEOUT 1800)
