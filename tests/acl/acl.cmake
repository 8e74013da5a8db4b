# Links the ACL suites, and offers `acl-on-libasl`, which runs this folder's on ASL's own library.
foreach(suite acl changes)
  target_link_libraries(${suite}_tests PRIVATE heddle::acl)
endforeach()

if(TARGET libasl)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
  add_executable(acl_libasl_tests EXCLUDE_FROM_ALL ${sources})
  set_target_properties(acl_libasl_tests PROPERTIES CXX_STANDARD 17 EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(acl_libasl_tests PRIVATE -O0)
  target_include_directories(acl_libasl_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(acl_libasl_tests PRIVATE libasl GTest::gmock_main)
  add_custom_target(acl-on-libasl COMMAND acl_libasl_tests USES_TERMINAL)
endif()

if(HEDDLE_BUILD_EXAMPLES)
  add_dependencies(tests example-acl_smooth)
  add_test(NAME examples.acl_smooth COMMAND example-acl_smooth)
  set_tests_properties(examples.acl_smooth PROPERTIES ENVIRONMENT "${test_environment}")
endif()

target_link_libraries(docs_acl_1 PRIVATE heddle::acl)
