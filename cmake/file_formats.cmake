# The optional libraries behind PNG files and checkpoints. Without one, its functions throw.
# Sets HEDDLE_HAS_PNG and HEDDLE_HAS_HDF5, and lists those that are on in heddle_file_formats.
option(HEDDLE_WITH_PNG "Read and write PNG files, if libpng is found" ON)
option(HEDDLE_WITH_HDF5 "Read and write checkpoints, if HDF5 is found" ON)

set(HEDDLE_HAS_PNG OFF)
if(HEDDLE_WITH_PNG)
  find_package(PNG 1.6.22)
  if(PNG_FOUND)
    set(HEDDLE_HAS_PNG ON)
  endif()
endif()

# CMake's own FindHDF5 needs a C compiler, here and in every project that uses a static Heddle.
set(HEDDLE_HAS_HDF5 OFF)
if(HEDDLE_WITH_HDF5)
  set(hints HINTS ${HDF5_ROOT} ENV HDF5_ROOT)
  find_path(HEDDLE_HDF5_INCLUDE_DIR hdf5.h ${hints} PATH_SUFFIXES include hdf5/serial)
  find_library(HEDDLE_HDF5_LIBRARY NAMES hdf5_serial hdf5 NAMES_PER_DIR ${hints}
    PATH_SUFFIXES lib lib64)
  find_package(ZLIB)  # for its CRC-32
  if(HEDDLE_HDF5_INCLUDE_DIR AND HEDDLE_HDF5_LIBRARY AND ZLIB_FOUND)
    # This fails before version 1.10.2, and for a parallel build that needs MPI's headers.
    file(CONFIGURE OUTPUT hdf5_check.cpp
      CONTENT "#include <hdf5.h>\nint main() { return H5open() + H5F_LIBVER_V18; }\n")
    try_compile(HEDDLE_HAS_HDF5 ${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR}/hdf5_check.cpp
      CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${HEDDLE_HDF5_INCLUDE_DIR}
      LINK_LIBRARIES ${HEDDLE_HDF5_LIBRARY})
    set(HEDDLE_HAS_HDF5 $CACHE{HEDDLE_HAS_HDF5})
  endif()
endif()

set(heddle_file_formats "")
foreach(format PNG HDF5)
  if(HEDDLE_HAS_${format})
    list(APPEND heddle_file_formats HEDDLE_HAS_${format})
  else()
    message(STATUS "Heddle is built without ${format}")
  endif()
endforeach()
