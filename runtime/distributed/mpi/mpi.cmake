# heddle::mpi, if MPI is found. Sets HEDDLE_HAS_MPI.
option(HEDDLE_WITH_MPI "Build heddle::mpi, if MPI is found" ON)
set(HEDDLE_HAS_MPI OFF)
if(HEDDLE_WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)  # only the C interface is used
  find_package(MPI 3 QUIET COMPONENTS CXX)
  set(HEDDLE_HAS_MPI ${MPI_CXX_FOUND})
endif()
if(NOT HEDDLE_HAS_MPI)
  message(STATUS "Heddle is built without MPI")
  return()
endif()

file(GLOB mpi_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
add_library(heddle-mpi ${mpi_sources})
add_library(heddle::mpi ALIAS heddle-mpi)
heddle_compile_by_folder(heddle-mpi)
set_target_properties(heddle-mpi PROPERTIES
  EXPORT_NAME mpi
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(heddle-mpi
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(heddle-mpi
  PUBLIC heddle::heddle MPI::MPI_CXX
  PRIVATE fmt::fmt $<BUILD_INTERFACE:Boost::headers>)
