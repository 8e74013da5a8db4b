# Runs the example `heat` at a small, awkward size, and checks what it prints and writes.
cmake_minimum_required(VERSION 3.22)

file(REMOVE_RECURSE ${folder})
execute_process(COMMAND ${heat} --size 61 --steps 200 --output ${folder}
  OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)

if(NOT output MATCHES "temperature 0\\.0*([0-9]+). the energy balance gives 0\\.0*([1-9][0-9]*)")
  message(FATAL_ERROR "No temperatures in:\n${output}")
endif()
math(EXPR difference "${CMAKE_MATCH_1} - ${CMAKE_MATCH_2}")
if(difference LESS -1 OR difference GREATER 1)
  message(FATAL_ERROR "The temperatures differ by more than their last digit:\n${output}")
endif()

file(READ ${folder}/heat.png header LIMIT 24 HEX)
if(NOT header MATCHES "^89504e47.*0000003d0000003d$")
  message(FATAL_ERROR "heat.png is no PNG of 61 x 61 pixels: ${header}")
endif()

file(READ ${folder}/heat.cl kernel)
if(NOT kernel MATCHES "kernel .*heater")
  message(FATAL_ERROR "heat.cl lacks the kernel:\n${kernel}")
endif()
