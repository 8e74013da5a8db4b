# Each tests/elements/compile_errors/*.cpp holds cases that start `#if CASE == n  // expect: REGEX`. The file
# must compile with CASE=0, and give a short error that matches REGEX for each n.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(no_quotations -fno-diagnostics-show-caret)
else()
  set(no_quotations -fno-caret-diagnostics)
endif()

# GCC finds the header precompiled there.
set(precompiled ${CMAKE_CURRENT_BINARY_DIR}/precompiled)
file(MAKE_DIRECTORY ${precompiled}/heddle)
add_test(NAME compile_errors.header
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/elements/include
          -I${PROJECT_SOURCE_DIR}/runtime/include -o ${precompiled}/heddle/heddle.hpp.gch
          ${PROJECT_SOURCE_DIR}/runtime/include/heddle/heddle.hpp)
set_tests_properties(compile_errors.header PROPERTIES FIXTURES_SETUP precompiled)

file(GLOB sources CONFIGURE_DEPENDS elements/compile_errors/*.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  file(READ ${source} text)
  string(REGEX MATCHALL "\n#(el)?if CASE == [0-9]+" cases "${text}")
  list(TRANSFORM cases REPLACE ".* " "")
  if(NOT cases)
    message(SEND_ERROR "${source} holds no `#if CASE == n  // expect: REGEX`")
  endif()
  list(PREPEND cases 0)
  list(REMOVE_DUPLICATES cases)
  foreach(case IN LISTS cases)
    add_test(NAME compile_errors.${name}.${case}
      COMMAND ${CMAKE_COMMAND} -D compiler=${CMAKE_CXX_COMPILER} -D no_quotations=${no_quotations}
              -D root=${PROJECT_SOURCE_DIR} -D source=${source} -D case=${case} -D precompiled=${precompiled}
              -P ${testing_dir}/check_compile_error.cmake)
    set_tests_properties(compile_errors.${name}.${case} PROPERTIES FIXTURES_REQUIRED precompiled)
  endforeach()
endforeach()
