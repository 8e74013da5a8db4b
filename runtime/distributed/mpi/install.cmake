# Part of cmake/install.cmake, whose variables it uses.
if(NOT HEDDLE_HAS_MPI)
  return()
endif()
install(TARGETS heddle-mpi EXPORT heddle-mpi-targets)
install(EXPORT heddle-mpi-targets NAMESPACE heddle:: DESTINATION ${package_dir})
install(DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/include/ TYPE INCLUDE)

# MPI's own flags go in, so that any compiler will do.
list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
list(TRANSFORM MPI_CXX_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE mpi_definitions)
string(JOIN " " mpi_compile_flags ${mpi_includes} ${mpi_definitions})
string(JOIN " " mpi_link_flags ${MPI_CXX_LIBRARIES})
configure_file(${CMAKE_CURRENT_LIST_DIR}/heddle-mpi.pc.in package/heddle-mpi.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/heddle-mpi.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
