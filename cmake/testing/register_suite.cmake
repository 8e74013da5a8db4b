# Read by ctest. Adds one test for each GoogleTest fixture, because a process for each case would
# spend most of its time starting the OpenCL driver. `ctest -C oclgrind` runs them under Oclgrind.
set(oclgrind_script ${CMAKE_CURRENT_LIST_DIR}/oclgrind.sh)

function(register_suite suite binary)
  execute_process(COMMAND ${binary} --gtest_list_tests
    OUTPUT_VARIABLE listing RESULT_VARIABLE status)
  string(REGEX MATCHALL "\n[A-Za-z0-9_/]+\\." fixtures "\n${listing}")
  if(NOT status EQUAL 0 OR NOT fixtures)
    add_test(${suite}.lists_no_tests false)
    set_tests_properties(${suite}.lists_no_tests PROPERTIES LABELS suites)
    return()
  endif()

  set(launcher "")
  if(CTEST_CONFIGURATION_TYPE STREQUAL "oclgrind")
    set(launcher ${oclgrind_script})
  endif()
  foreach(fixture IN LISTS fixtures)
    string(REGEX REPLACE "[\n.]" "" fixture "${fixture}")
    string(REPLACE "/" "." name "${suite}.${fixture}")
    add_test(${name} ${launcher} ${binary} "--gtest_filter=${fixture}.*"
      --gtest_output=xml:${results_dir}/${name}.xml)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS suites TIMEOUT 900)
  endforeach()
endfunction()
