# Each NAME.cpp here becomes the program NAME, which `./run NAME` builds and starts.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(example_support STATIC ${support_sources})
target_compile_definitions(example_support PUBLIC ${heddle_file_formats})
target_link_libraries(example_support PUBLIC heddle::heddle fmt::fmt PRIVATE CLI11::CLI11)
# The time goes into kernels, and the examples build faster so.
target_compile_options(example_support PUBLIC $<$<CONFIG:Release>:-O0>)

add_custom_target(examples)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example-${name} ${source})
  target_link_libraries(example-${name} PRIVATE example_support)
  set_target_properties(example-${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(examples example-${name})
endforeach()
target_link_libraries(example-embedding PRIVATE OpenCL::OpenCL)
target_link_libraries(example-acl_smooth PRIVATE heddle::acl)
