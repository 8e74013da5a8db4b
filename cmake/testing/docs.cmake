# Compiles every ```cpp block of README.md and doc/*.md.
#  - A block with `int main` is a program, and is also run. One that uses MPI needs heddle::mpi.
#    If a block marked `<!-- printed -->` comes before the next ```cpp, the program must print that.
#  - A block whose first line is `// At namespace scope` is put there.
#  - Any other block is the body of a function in which `hd` and `device` exist.
# A page's blocks, programs aside, share one translation unit.
# The ```c++ blocks of doc/reference.md are signatures, which tests/docs compares with the headers.
set(docs_dir ${CMAKE_CURRENT_BINARY_DIR}/docs)

include(CheckIncludeFileCXX)
check_include_file_cxx(dlpack/dlpack.h HEDDLE_HAS_DLPACK)

set(docs_prelude "#include <heddle/heddle.hpp>\n")
foreach(header algorithm array cmath cstdint iostream numbers numeric span string utility vector)
  string(APPEND docs_prelude "#include <${header}>\n")
endforeach()
string(APPEND docs_prelude "namespace hd = heddle;\n")

# Makes the target `name` from `code`; further arguments go to add_library, and none make a program.
function(add_docs_target name code)
  file(WRITE ${docs_dir}/${name}.new "${code}")
  file(COPY_FILE ${docs_dir}/${name}.new ${docs_dir}/${name}.cpp ONLY_IF_DIFFERENT)
  if(ARGN)
    add_library(${name} ${ARGN} ${docs_dir}/${name}.cpp)
  else()
    add_executable(${name} ${docs_dir}/${name}.cpp)
  endif()
  target_compile_options(${name} PRIVATE -O0 -Wno-unused -Wno-unused-parameter)
  target_link_libraries(${name} PRIVATE heddle::heddle)
  if(code MATCHES "heddle/mpi.hpp")
    target_link_libraries(${name} PRIVATE heddle::mpi)
  endif()
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(tests ${name})
endfunction()

# Runs the program `name`, which was made from `code`. `rest` is its page from there on.
function(add_docs_test name code rest)
  string(FIND "${rest}" "```cpp" next_block)
  string(SUBSTRING "${rest}" 0 ${next_block} rest)
  if(code MATCHES "save_png" AND NOT HEDDLE_HAS_PNG)
    set(command ${CMAKE_COMMAND} -E echo "Heddle is built without PNG")
  elseif(rest MATCHES "<!-- printed -->\n```[a-z]*\n([^`]*)```")
    file(WRITE ${docs_dir}/${name}.txt "${CMAKE_MATCH_1}")
    set(command ${CMAKE_COMMAND} -D program=$<TARGET_FILE:${name}> -D shown=${docs_dir}/${name}.txt
      -P ${testing_dir}/check_printed.cmake)
  else()
    set(command ${name})
  endif()
  add_test(NAME ${name} COMMAND ${command} WORKING_DIRECTORY ${docs_dir})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${test_environment}" SKIP_REGULAR_EXPRESSION "built without PNG")
endfunction()

function(add_docs_page page)
  cmake_path(RELATIVE_PATH page BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
  string(REGEX REPLACE "^doc/|\\.md$" "" name ${name})
  string(MAKE_C_IDENTIFIER "docs_${name}" name)
  file(READ ${page} rest)
  set(rest "\n${rest}")
  set(line 0)
  set(programs 0)
  set(fragments "")
  while(rest MATCHES "\n *```cpp *\n")
    string(FIND "${rest}" "${CMAKE_MATCH_0}" start)
    string(LENGTH "${CMAKE_MATCH_0}" fence_length)
    math(EXPR start "${start} + ${fence_length}")
    string(SUBSTRING "${rest}" 0 ${start} passed)
    string(SUBSTRING "${rest}" ${start} -1 rest)
    string(FIND "${rest}" "```" length)
    string(SUBSTRING "${rest}" 0 ${length} block)

    string(REGEX REPLACE "[^\n]" "" newlines "${passed}")
    string(LENGTH "${newlines}" lines_passed)
    math(EXPR line "${line} + ${lines_passed}")
    set(code "#line ${line} \"${page}\"\n${block}")

    if(block MATCHES "heddle/mpi.hpp" AND NOT HEDDLE_HAS_MPI)
      continue()
    elseif(block MATCHES "heddle/dlpack.hpp" AND NOT HEDDLE_HAS_DLPACK)
      continue()
    elseif(block MATCHES "int main *\\(")
      math(EXPR programs "${programs} + 1")
      add_docs_target(${name}_${programs} "${code}")
      add_docs_test(${name}_${programs} "${block}" "${rest}")
    elseif(block MATCHES "^ *// At namespace scope")
      string(APPEND fragments "${code}")
    else()
      string(APPEND fragments
        "void block_at_line_${line}() {\nauto device = hd::Device::best();\n{\n${code}}\n}\n")
    endif()
  endwhile()
  if(NOT fragments STREQUAL "")
    add_docs_target(${name} "${docs_prelude}${fragments}" OBJECT)
    target_precompile_headers(${name} REUSE_FROM docs_headers)
  endif()
endfunction()

add_docs_target(docs_headers "" OBJECT)
target_precompile_headers(docs_headers PRIVATE <heddle/heddle.hpp>)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/doc/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  add_docs_page(${page})
endforeach()

add_python_test(docs_links docs/links_test.py MODULES pathlib)

set(library heddle)
if(HEDDLE_HAS_MPI)
  set(library heddle-mpi)
endif()
add_python_test(docs_signatures docs/signatures_test.py MODULES pathlib ARGUMENTS ${CMAKE_CXX_COMPILER}
  "$<JOIN:$<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>,:>:${OpenCL_INCLUDE_DIR}")
