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

# add_scipy_test(NAME SCRIPT PROGRAM) builds PROGRAM.cpp, and runs a script that compares its results
# with SciPy's. The script finds it in the environment, under its name in capitals.
function(add_scipy_test name script program)
  add_executable(${program} ${program}.cpp)
  target_compile_options(${program} PRIVATE $<$<CONFIG:Release>:-O0>)
  target_link_libraries(${program} PRIVATE test_support)
  target_precompile_headers(${program} REUSE_FROM test_headers)
  add_dependencies(tests ${program})
  string(TOUPPER ${program} variable)
  add_python_test(${name} ${script} MODULES numpy scipy ENVIRONMENT ${variable}=$<TARGET_FILE:${program}>)
endfunction()
