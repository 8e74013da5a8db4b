# Every rank runs every case. `mpirun -n N mpi_cases` runs them by hand.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources astray.cpp killed.cpp)
add_executable(mpi_cases ${sources}
  "$<FILTER:$<TARGET_OBJECTS:random_tests>,EXCLUDE,_test\\.cpp|unity_random>")
heddle_compile_by_folder(mpi_cases)
target_link_libraries(mpi_cases PRIVATE test_support heddle::mpi)
target_compile_definitions(mpi_cases PRIVATE ${heddle_file_formats})
add_executable(mpi_astray astray.cpp)
target_link_libraries(mpi_astray PRIVATE heddle::mpi)
add_executable(mpi_killed killed.cpp)
target_link_libraries(mpi_killed PRIVATE heddle::mpi)
foreach(target mpi_cases mpi_astray mpi_killed)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O0>)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests$<0:>)
  add_dependencies(tests ${target})
endforeach()

function(add_mpi_test name ranks target)
  cmake_parse_arguments(PARSE_ARGV 3 test FULL "" "ARGUMENTS;ENVIRONMENT;PROPERTIES")
  if(test_FULL)
    set(gate ${testing_dir}/if_full.sh)
  endif()
  add_test(NAME mpi.${name} COMMAND ${gate} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
    $<TARGET_FILE:${target}> ${test_ARGUMENTS})
  set_tests_properties(mpi.${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77
    ENVIRONMENT "${test_environment};${mpi_environment};${test_ENVIRONMENT}" ${test_PROPERTIES})
endfunction()

add_mpi_test(cases 4 mpi_cases ARGUMENTS --gtest_filter=-RandomPrograms.*)
add_mpi_test(random 3 mpi_cases ARGUMENTS --gtest_filter=RandomPrograms.*
  ENVIRONMENT HEDDLE_RANDOM_COUNT=3)
foreach(ranks 1 2 3 4 8)
  math(EXPR first "16 * ${ranks}")
  math(EXPR count "24 / ${ranks}")
  add_mpi_test(random_on_${ranks} ${ranks} mpi_cases FULL ARGUMENTS --gtest_filter=RandomPrograms.*
    ENVIRONMENT HEDDLE_RANDOM_FIRST=${first} HEDDLE_RANDOM_COUNT=${count})
endforeach()

foreach(way finalizes reads_alone assigns_alone)
  add_mpi_test(astray.${way} 3 mpi_astray ARGUMENTS ${way}
    PROPERTIES PASS_REGULAR_EXPRESSION "the ranks have parted ways")
endforeach()
add_mpi_test(astray.runs_more 3 mpi_astray ARGUMENTS runs_more
  PROPERTIES PASS_REGULAR_EXPRESSION "different counts of steps[^\n]*astray.cpp:")
add_mpi_test(astray.throws 3 mpi_astray ARGUMENTS throws
  PROPERTIES PASS_REGULAR_EXPRESSION "was given 5 values")
add_mpi_test(astray.fails_alone 3 mpi_astray ARGUMENTS fails_alone
  PROPERTIES PASS_REGULAR_EXPRESSION "parted ways.*was given 1 values")
add_mpi_test(astray.unwinds 3 mpi_astray ARGUMENTS unwinds
  PROPERTIES PASS_REGULAR_EXPRESSION "parted ways.*last was: [^\n]*41")
add_mpi_test(astray.leaves 3 mpi_astray ARGUMENTS leaves)
if(HEDDLE_HAS_HDF5)
  add_test(NAME mpi.killed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/killed.sh ${MPIEXEC_EXECUTABLE}
    $<TARGET_FILE:mpi_killed>)
  set_tests_properties(mpi.killed PROPERTIES TIMEOUT 900
    ENVIRONMENT "${test_environment};${mpi_environment}")
endif()
add_mpi_test(after_finalize 2 mpi_astray
  PROPERTIES PASS_REGULAR_EXPRESSION "caught: [^\n]*after MPI_Finalize"
             FAIL_REGULAR_EXPRESSION "MPI_Abort")
