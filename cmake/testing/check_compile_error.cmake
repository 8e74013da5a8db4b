# Compiles one case of a file in tests/elements/compile_errors.
cmake_minimum_required(VERSION 3.22)
set(max_lines 30)

# Neither quoted source lines nor file names may satisfy the pattern: only the message may.
set(ENV{LC_ALL} C)
execute_process(
  COMMAND ${compiler} -std=c++20 -fsyntax-only ${no_quotations} -I${precompiled}
          -I${root}/elements/include -I${root}/runtime/include -DCASE=${case} ${source}
  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
string(REGEX REPLACE "[^ \n]+\\.[ch]pp" "" messages "${output}")

if(case EQUAL 0)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${source} must compile with CASE=0:\n${output}")
  endif()
  return()
endif()

file(READ ${source} text)
if(NOT text MATCHES "\n#(el)?if CASE == ${case} +// expect: ([^\n]+)")
  message(FATAL_ERROR "Case ${case} of ${source} lacks its `// expect: REGEX`")
endif()
set(expected "${CMAKE_MATCH_2}")
string(REGEX REPLACE "[^\n]" "" newlines "${output}")
string(LENGTH "${newlines}" lines)

if(status EQUAL 0)
  message(FATAL_ERROR "Case ${case} of ${source} compiles, but must not")
elseif(NOT messages MATCHES "${expected}")
  message(FATAL_ERROR "The error does not match '${expected}':\n${output}")
elseif(lines GREATER max_lines)
  message(FATAL_ERROR "The error takes ${lines} lines, more than ${max_lines}:\n${output}")
endif()
