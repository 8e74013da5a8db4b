# Uses Heddle from outside: the programs in tests/package/programs are built against an installed copy.
if(NOT HEDDLE_INSTALL)
  return()
endif()
add_dependencies(tests heddle-installable)

if(HEDDLE_HAS_MPI)
  set(mpiexec ${MPIEXEC_EXECUTABLE})
endif()

# A FULL one runs only with HEDDLE_FULL=1. Other arguments are the test's properties.
function(add_package_test step)
  cmake_parse_arguments(PARSE_ARGV 1 test FULL "" "")
  if(test_FULL)
    set(gate ${testing_dir}/if_full.sh)
  endif()
  add_test(NAME package.${step}
    COMMAND ${gate} ${CMAKE_COMMAND} -D step=${step} -D source_dir=${PROJECT_SOURCE_DIR}
            -D build_dir=${PROJECT_BINARY_DIR} -D work_dir=${CMAKE_CURRENT_BINARY_DIR}/work
            -D bindir=${CMAKE_INSTALL_BINDIR} -D libdir=${CMAKE_INSTALL_LIBDIR} -D config=$<CONFIG>
            -D generator=${CMAKE_GENERATOR} -D compiler=${CMAKE_CXX_COMPILER}
            -D flags=${CMAKE_CXX_FLAGS} -D mpiexec=${mpiexec} -P ${CMAKE_CURRENT_SOURCE_DIR}/steps.cmake)
  set_tests_properties(package.${step} PROPERTIES
    ENVIRONMENT "${test_environment};${mpi_environment}"
    SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "Skipped: " ${test_UNPARSED_ARGUMENTS})
endfunction()

add_package_test(install FIXTURES_SETUP installed RESOURCE_LOCK installation)
add_package_test(find_package FIXTURES_REQUIRED installed)
add_package_test(pkg_config FIXTURES_REQUIRED installed)
add_package_test(asl_source FIXTURES_REQUIRED installed)
add_package_test(asl_installed FIXTURES_REQUIRED installed)
add_package_test(mpi FULL FIXTURES_REQUIRED installed)
add_package_test(add_subdirectory)
add_package_test(tarball FULL RESOURCE_LOCK installation)
add_package_test(deb FULL RESOURCE_LOCK installation)
add_package_test(fetch_content FULL TIMEOUT 3600)
if(HEDDLE_BUILD_TOOLS)
  add_package_test(command FIXTURES_REQUIRED installed)
endif()
