# heddle::acl, the interface of ASL's kernel language on top of Heddle.
file(GLOB_RECURSE acl_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/src/*.cpp)
add_library(heddle-acl ${acl_sources})
add_library(heddle::acl ALIAS heddle-acl)
heddle_compile_by_folder(heddle-acl)
set_target_properties(heddle-acl PROPERTIES
  EXPORT_NAME acl
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Heddle is private, so that a program is not forced into C++20; only its Error is needed.
set(acl_include_dir ${CMAKE_INSTALL_INCLUDEDIR}/heddle-acl)
target_include_directories(heddle-acl
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include>
         $<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include/asl>
         $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/elements/include>
         $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>
         $<INSTALL_INTERFACE:${acl_include_dir}>
         $<INSTALL_INTERFACE:${acl_include_dir}/asl>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_LIST_DIR}/src)
target_compile_options(heddle-acl INTERFACE "$<INSTALL_INTERFACE:SHELL:-include acl/detail/precedence.h>")
target_compile_features(heddle-acl INTERFACE cxx_std_11)
target_link_libraries(heddle-acl PUBLIC OpenCL::OpenCL PRIVATE heddle::heddle fmt::fmt ${CMAKE_DL_LIBS})

# ASL's own library, if it is installed, to compare with.
if(PROJECT_IS_TOP_LEVEL)
  find_path(ASL_INCLUDE_DIR acl/aclGenerators.h PATH_SUFFIXES ASL)
  find_library(ASL_ACL_LIBRARY aslacl)
  find_library(ASL_COMMON_LIBRARY aslcommon)
  find_library(ASL_LIBRARY asl)
  if(ASL_INCLUDE_DIR AND ASL_ACL_LIBRARY AND ASL_COMMON_LIBRARY AND ASL_LIBRARY)
    add_library(libasl INTERFACE IMPORTED GLOBAL)
    target_include_directories(libasl INTERFACE ${ASL_INCLUDE_DIR})
    target_compile_definitions(libasl INTERFACE CL_TARGET_OPENCL_VERSION=120)
    target_link_libraries(libasl
      INTERFACE ${ASL_LIBRARY} ${ASL_ACL_LIBRARY} ${ASL_COMMON_LIBRARY} OpenCL::OpenCL)
  endif()
endif()
