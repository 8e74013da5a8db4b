# Each NAME.cpp here becomes the program NAME, which `./run NAME` builds and starts.
find_package(PNG REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(example_support STATIC ${support_sources})
target_link_libraries(example_support PUBLIC heddle::heddle CLI11::CLI11 fmt::fmt PRIVATE PNG::PNG)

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
