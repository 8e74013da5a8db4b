# A folder's files compile as one, since most of a file's time goes into templates that the others
# need too. With -D CMAKE_UNITY_BUILD=OFF, a small change builds sooner.
function(heddle_compile_by_folder target)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# What the targets of elements/, generator/ and runtime/ have in common.
function(heddle_set_up_layer target)
  heddle_compile_by_folder(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE fmt::fmt $<BUILD_INTERFACE:Boost::headers>)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <bit> <cmath> <filesystem> <functional> <map> <memory> <mutex> <optional>
    <set> <span> <string> <unordered_map> <variant> <vector> <fmt/core.h>)
endfunction()
