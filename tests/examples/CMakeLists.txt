# NAME_test.py runs the example NAME. With HEDDLE_FULL=1 it takes the sizes of doc/gallery.md.
add_dependencies(tests examples)
string(JOIN "," formats ${heddle_file_formats})
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
foreach(script IN LISTS scripts)
  string(REPLACE "_test.py" "" name ${script})
  add_python_test(examples.${name} ${script}
    MODULES numpy PIL
    ENVIRONMENT EXAMPLE=$<TARGET_FILE:example-${name}> FORMATS=${formats})
endforeach()
set_tests_properties(examples.vortex PROPERTIES SKIP_REGULAR_EXPRESSION "OK [(]skipped")  # no VkFFT

if(HEDDLE_HAS_MPI)
  add_python_test(mpi.examples ranks.py
    MODULES numpy vtkmodules
    ENVIRONMENT EXAMPLES=$<TARGET_FILE_DIR:example-heat> FORMATS=${formats}
                MPIEXEC=${MPIEXEC_EXECUTABLE} ${mpi_environment})
endif()

add_test(NAME examples.embedding COMMAND example-embedding)
set_tests_properties(examples.embedding PROPERTIES ENVIRONMENT "${test_environment}")
