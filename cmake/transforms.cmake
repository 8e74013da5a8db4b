# The optional library behind transforms on OpenCL, which is one header. Without it they throw.
# Sets HEDDLE_HAS_VKFFT.
option(HEDDLE_WITH_VKFFT "Make transforms on OpenCL, if VkFFT is found" ON)

set(HEDDLE_HAS_VKFFT OFF)
if(HEDDLE_WITH_VKFFT)
  find_path(HEDDLE_VKFFT_HEADERS vkFFT.h PATH_SUFFIXES vkFFT VkFFT)
  if(HEDDLE_VKFFT_HEADERS)
    set(HEDDLE_HAS_VKFFT ON)
  endif()
endif()
if(NOT HEDDLE_HAS_VKFFT)
  message(STATUS "Heddle is built without VkFFT")
endif()
