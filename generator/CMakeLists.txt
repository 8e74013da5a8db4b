file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(heddle-generator OBJECT ${sources})
heddle_set_up_layer(heddle-generator)
target_link_libraries(heddle-generator PUBLIC heddle-elements)
