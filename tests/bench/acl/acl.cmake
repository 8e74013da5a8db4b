# The ACL program as a module for each library, which the workload "acl" loads.
function(add_acl_module name library)
  add_library(${name} MODULE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/program.cpp)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_STANDARD 17)
  target_link_libraries(${name} PRIVATE ${library})
  add_dependencies(heddle-bench ${name})
endfunction()

target_link_libraries(heddle-bench PRIVATE ${CMAKE_DL_LIBS})
add_acl_module(acl-heddle heddle::acl)
if(TARGET libasl)
  add_acl_module(acl-libasl libasl)
  set_target_properties(acl-libasl PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
