# The optional libraries behind some formats. Without one, its functions throw. Sets HEDDLE_HAS_PNG,
# HEDDLE_HAS_HDF5 and HEDDLE_HAS_ZIP, and lists those that are on in heddle_file_formats.
option(HEDDLE_WITH_PNG "Read and write PNG files, if libpng is found" ON)
option(HEDDLE_WITH_HDF5 "Read and write checkpoints, if HDF5 is found" ON)
option(HEDDLE_WITH_ZIP "Read .npz archives, if libzip is found" ON)

set(HEDDLE_HAS_PNG OFF)
if(HEDDLE_WITH_PNG)
  find_package(PNG 1.6.22)
  if(PNG_FOUND)
    set(HEDDLE_HAS_PNG ON)
  endif()
endif()

set(HEDDLE_HAS_HDF5 OFF)
if(HEDDLE_WITH_HDF5)
  enable_language(C)  # for FindHDF5
  find_package(HDF5 1.10.2 COMPONENTS C)
  find_package(ZLIB)  # for its CRC-32
  # A parallel HDF5 would make all of Heddle depend on MPI.
  if(HDF5_FOUND AND NOT HDF5_IS_PARALLEL AND ZLIB_FOUND)
    set(HEDDLE_HAS_HDF5 ON)
  endif()
endif()

set(HEDDLE_HAS_ZIP OFF)
if(HEDDLE_WITH_ZIP)
  list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
  find_package(LibZip MODULE)
  if(LibZip_FOUND)
    set(HEDDLE_HAS_ZIP ON)
  endif()
endif()

set(heddle_file_formats "")
foreach(format PNG HDF5 ZIP)
  if(HEDDLE_HAS_${format})
    list(APPEND heddle_file_formats HEDDLE_HAS_${format})
  else()
    message(STATUS "Heddle is built without ${format}")
  endif()
endforeach()
