// The part of cuFFT that Heddle uses, loaded at run time. Where there is a toolkit, a test compares
// these declarations with its cufftXt.h.
#pragma once

#include "runtime/backends/cuda/driver.hpp"

namespace heddle::detail::cu {

// clang-format off
/// Our name, the value, and cuFFT's name.
#define HEDDLE_CUFFT_CONSTANTS(X) \
  X(float_to_spectrum, 0x2a, CUFFT_R2C) \
  X(spectrum_to_float, 0x2c, CUFFT_C2R) \
  X(complex_floats, 0x29, CUFFT_C2C) \
  X(double_to_spectrum, 0x6a, CUFFT_D2Z) \
  X(spectrum_to_double, 0x6c, CUFFT_Z2D) \
  X(complex_doubles, 0x69, CUFFT_Z2Z) \
  X(not_supported, 0x10, CUFFT_NOT_SUPPORTED) \
  X(forward_direction, -1, CUFFT_FORWARD) \
  X(inverse_direction, 1, CUFFT_INVERSE) \
  X(loads_complex_float, 0, CUFFT_CB_LD_COMPLEX) \
  X(loads_complex_double, 1, CUFFT_CB_LD_COMPLEX_DOUBLE) \
  X(loads_float, 2, CUFFT_CB_LD_REAL) \
  X(loads_double, 3, CUFFT_CB_LD_REAL_DOUBLE) \
  X(stores_complex_float, 4, CUFFT_CB_ST_COMPLEX) \
  X(stores_complex_double, 5, CUFFT_CB_ST_COMPLEX_DOUBLE) \
  X(stores_float, 6, CUFFT_CB_ST_REAL) \
  X(stores_double, 7, CUFFT_CB_ST_REAL_DOUBLE)

/// Our name, the symbol, and the parameters. Each returns a status.
#define HEDDLE_CUFFT_FUNCTIONS(X) \
  X(version, cufftGetVersion, int*) \
  X(create, cufftCreate, int*) \
  X(destroy, cufftDestroy, int) \
  X(set_own_scratch, cufftSetAutoAllocation, int, int) \
  X(make_plan, cufftMakePlanMany64, int, int, long long*, long long*, long long, long long, \
    long long*, long long, long long, int, long long, std::size_t*) \
  X(set_stream, cufftSetStream, int, Stream) \
  X(set_scratch, cufftSetWorkArea, int, void*) \
  X(execute, cufftXtExec, int, void*, void*, int)
// clang-format on

#define HEDDLE_DECLARE(name, value, theirs) inline constexpr int name = value;
HEDDLE_CUFFT_CONSTANTS(HEDDLE_DECLARE)
#undef HEDDLE_DECLARE

struct Cufft {
#define HEDDLE_DECLARE(name, symbol, ...) int (*name)(__VA_ARGS__) = nullptr;  // NOLINT
  HEDDLE_CUFFT_FUNCTIONS(HEDDLE_DECLARE)
#undef HEDDLE_DECLARE
  /// cufftXtSetJITCallback, which is null before CUDA 13.
  int (*set_callback)(int, const char*, const void*, std::size_t, int, void**) = nullptr;
};

/// The first that runs under a driver for this major version of CUDA. Throws if there is none.
Cufft load_cufft(int driver_major);

}  // namespace heddle::detail::cu
