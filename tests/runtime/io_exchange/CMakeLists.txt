# Exchanges files with the programs that users read and write them with.
add_executable(exchange exchange.cpp)
target_compile_options(exchange PRIVATE $<$<CONFIG:Release>:-O0>)
target_compile_definitions(exchange PRIVATE ${heddle_file_formats})
target_link_libraries(exchange PRIVATE heddle::heddle)
add_dependencies(tests exchange)

string(JOIN "," formats ${heddle_file_formats})
add_python_test(io.exchange exchange_test.py
  MODULES numpy h5py PIL vtkmodules
  ENVIRONMENT EXCHANGE=$<TARGET_FILE:exchange> FORMATS=${formats})
