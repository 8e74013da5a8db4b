# Part of cmake/install.cmake, whose variables it uses.
set(acl_include_dir ${CMAKE_INSTALL_INCLUDEDIR}/heddle-acl)
install(TARGETS heddle-acl EXPORT heddle-targets)
install(DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/include/ DESTINATION ${acl_include_dir})

heddle_link_flags(acl_opencl_flags OpenCL "${OpenCL_LIBRARY}")
configure_file(${CMAKE_CURRENT_LIST_DIR}/heddle-acl.pc.in package/heddle-acl.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/heddle-acl.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
