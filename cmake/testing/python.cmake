# add_python_test(NAME SCRIPT MODULES ... [ENVIRONMENT ...] [ARGUMENTS ...]) runs a script with a
# Python that has those modules. If there is none, the test is skipped visibly.
function(add_python_test name script)
  cmake_parse_arguments(test "" "" "MODULES;ENVIRONMENT;ARGUMENTS" ${ARGN})
  string(JOIN " " modules ${test_MODULES})
  add_test(NAME ${name}
    COMMAND ${testing_dir}/python.sh ${modules} ${CMAKE_CURRENT_SOURCE_DIR}/${script}
            ${test_ARGUMENTS})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${test_environment};${test_ENVIRONMENT}" SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()
