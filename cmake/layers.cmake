# What the targets of elements/, generator/ and runtime/ have in common.
function(heddle_set_up_layer target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE fmt::fmt $<BUILD_INTERFACE:Boost::headers>)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <bit> <cmath> <filesystem> <functional> <map> <memory> <mutex> <optional>
    <set> <span> <string> <unordered_map> <variant> <vector> <fmt/core.h>)
endfunction()
