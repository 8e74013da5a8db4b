# Installs the library with a CMake package and a pkg-config file. The prefix can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS heddle EXPORT heddle-targets)
install(DIRECTORY elements/include/heddle runtime/include/heddle TYPE INCLUDE)

get_target_property(heddle_library_type heddle TYPE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/heddle)
configure_package_config_file(cmake/heddle-config.cmake.in package/heddle-config.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(package/heddle-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(EXPORT heddle-targets NAMESPACE heddle:: DESTINATION ${package_dir})
install(FILES
  ${PROJECT_BINARY_DIR}/package/heddle-config.cmake
  ${PROJECT_BINARY_DIR}/package/heddle-config-version.cmake
  cmake/FindLibZip.cmake
  DESTINATION ${package_dir})

# The linker flags for the library at `path`.
function(heddle_link_flags result name path)
  cmake_path(GET path PARENT_PATH folder)
  if(NOT folder OR folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    set(${result} "-l${name}" PARENT_SCOPE)
  else()
    set(${result} "-L${folder} -l${name}" PARENT_SCOPE)
  endif()
endfunction()

# A static library's dependencies go in Libs, so that it links without `pkg-config --static`.
if(heddle_library_type STREQUAL "STATIC_LIBRARY")
  set(fmt_library "")
  get_target_property(fmt_is_imported fmt::fmt IMPORTED)
  if(fmt_is_imported)
    get_target_property(fmt_library fmt::fmt LOCATION)
  endif()
  heddle_link_flags(fmt_flags fmt "${fmt_library}")
  heddle_link_flags(opencl_flags OpenCL "${OpenCL_LIBRARY}")
  set(pc_dependencies " ${fmt_flags} ${opencl_flags} -pthread -ldl")
  if(HEDDLE_HAS_PNG)
    list(APPEND format_libraries ${PNG_LIBRARIES})
  endif()
  if(HEDDLE_HAS_HDF5)
    get_target_property(hdf5_library hdf5::hdf5 LOCATION)
    list(APPEND format_libraries ${hdf5_library} ${ZLIB_LIBRARIES})
  endif()
  if(HEDDLE_HAS_ZIP)
    list(APPEND format_libraries ${LibZip_LIBRARY})
  endif()
  foreach(path IN LISTS format_libraries)
    if(path MATCHES "/lib([^/.]+)[^/]*$")
      heddle_link_flags(format_flags ${CMAKE_MATCH_1} ${path})
      string(APPEND pc_dependencies " ${format_flags}")
    endif()
  endforeach()
endif()
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
  BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE pc_prefix)
cmake_path(APPEND pc_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
cmake_path(APPEND pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cmake/heddle.pc.in package/heddle.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/heddle.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
include(acl/install.cmake)
include(runtime/distributed/mpi/install.cmake)

# A program's own search path does not reach the libraries that these layers need.
if(BUILD_SHARED_LIBS AND NOT DEFINED CMAKE_INSTALL_RPATH)
  foreach(layer heddle-acl heddle-mpi)
    if(TARGET ${layer})
      set_target_properties(${layer} PROPERTIES INSTALL_RPATH $ORIGIN)
    endif()
  endforeach()
endif()
