// Fourier transforms, beside cuFFT called directly.
#pragma once

#include <heddle/runtime/device.hpp>

#include "report.hpp"

namespace bench {

void add_cufft_rows(Report& report, const heddle::Device& device);

}  // namespace bench
