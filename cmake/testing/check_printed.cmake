# Runs a program of the manual, which must print what its page shows.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND ${program} OUTPUT_VARIABLE printed COMMAND_ERROR_IS_FATAL ANY)
file(READ ${shown} expected)
if(NOT printed STREQUAL expected)
  message("The page shows:\n${expected}\nThe program prints:\n${printed}")
  message(FATAL_ERROR "If the program is right, paste its output into the page")
endif()
