# The library that users link. It takes in the two layers below it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(cli|distributed/mpi)/")
add_library(heddle ${sources} $<TARGET_OBJECTS:heddle-elements> $<TARGET_OBJECTS:heddle-generator>)
add_library(heddle::heddle ALIAS heddle)
heddle_set_up_layer(heddle)
set_target_properties(heddle PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_definitions(heddle PRIVATE ${heddle_opencl_definitions} ${heddle_file_formats})
target_include_directories(heddle
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/elements/include>
         $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(heddle PRIVATE OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
if(HEDDLE_HAS_VKFFT)
  target_compile_definitions(heddle PRIVATE HEDDLE_HAS_VKFFT)
  target_include_directories(heddle SYSTEM PRIVATE ${HEDDLE_VKFFT_HEADERS})
endif()
if(HEDDLE_HAS_PNG)
  target_link_libraries(heddle PRIVATE PNG::PNG)
endif()
if(HEDDLE_HAS_HDF5)
  target_link_libraries(heddle PRIVATE hdf5::hdf5 ZLIB::ZLIB)
endif()
if(HEDDLE_HAS_ZIP)
  target_link_libraries(heddle PRIVATE LibZip::LibZip)
endif()
