// cuFFT knows only interleaved cells. These functions, which it links into its first and last
// kernels, reach any others and scale the result, so that neither takes a pass of its own.
#pragma once

#include <string>

#include "runtime/backends/fourier.hpp"

namespace heddle::detail::cu {

// Each gets a table of four addresses: the input's real and imaginary parts, then the output's.
inline constexpr const char* load_callback_name = "heddle_load";
inline constexpr const char* store_callback_name = "heddle_store";

std::string load_callback_text(const FourierRequest& request);
std::string store_callback_text(const FourierRequest& request);

}  // namespace heddle::detail::cu
