#include "runtime/backends/cuda/cufft_api.hpp"

#include <dlfcn.h>

#include "elements/fail.hpp"
#include "runtime/backends/cuda/toolkit.hpp"

namespace heddle::detail::cu {

Cufft load_cufft(int driver_major) {
  // cuFFT 11 comes with CUDA 12, and cuFFT 12 with CUDA 13.
  constexpr int first_with_callbacks = 12000;
  std::vector<std::string> names{"libcufft.so.11"};
  if (driver_major >= 13) names.insert(names.begin(), "libcufft.so.12");
  for (const std::string& file : toolkit_files(names)) {
    void* library = dlopen(file.c_str(), RTLD_NOW);
    if (library == nullptr) continue;
    Cufft api;
    bool is_complete = true;
    const auto load = [&]<class Pointer>(Pointer& function, const char* symbol) {
      function = reinterpret_cast<Pointer>(dlsym(library, symbol));
      is_complete = is_complete && function != nullptr;
    };
#define HEDDLE_LOAD(name, symbol, ...) load(api.name, #symbol);
    HEDDLE_CUFFT_FUNCTIONS(HEDDLE_LOAD)
#undef HEDDLE_LOAD
    int version = 0;
    if (!is_complete || api.version(&version) != success) continue;
    if (version >= first_with_callbacks) load(api.set_callback, "cufftXtSetJITCallback");
    return api;
  }
  fail(
      "there is no cuFFT ({}): install a CUDA toolkit that suits the driver, and set CUDA_PATH if "
      "it is not in /usr/local",
      names.front());
}

}  // namespace heddle::detail::cu
