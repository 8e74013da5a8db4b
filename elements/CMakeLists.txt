file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(heddle-elements OBJECT ${sources})
heddle_set_up_layer(heddle-elements)
target_include_directories(heddle-elements PUBLIC include)
