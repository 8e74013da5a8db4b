#include "runtime/backends/cuda/driver.hpp"

#include <dlfcn.h>

#include "elements/fail.hpp"

namespace heddle::detail::cu {
namespace {

std::string describe(const Driver& api, int status) {
  const char *name = nullptr, *text = nullptr;
  if (api.error_name(status, &name) != success || api.error_text(status, &text) != success) {
    return fmt::format("error {}", status);
  }
  return fmt::format("{} ({})", name, text);
}

std::string start(Driver& api) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) {
    api.is_absent = true;
    return "there is no CUDA driver (libcuda.so.1): install NVIDIA's driver, or choose an OpenCL "
           "device";
  }
  const char* missing = nullptr;
#define HEDDLE_LOAD(name, symbol) \
  api.name = reinterpret_cast<decltype(api.name)>(dlsym(library, #symbol));
#define HEDDLE_REQUIRE(name, symbol, ...) \
  HEDDLE_LOAD(name, symbol)               \
  if (api.name == nullptr) missing = #symbol;
  HEDDLE_CUDA_FUNCTIONS(HEDDLE_REQUIRE)
  HEDDLE_REQUIRE(milliseconds, cuEventElapsedTime)
#undef HEDDLE_REQUIRE
  if (missing != nullptr) {
    return fmt::format("the CUDA driver lacks {}: install one for CUDA 12 or later", missing);
  }
  HEDDLE_LOAD(record_context, cuCtxRecordEvent)
  HEDDLE_LOAD(context_await, cuCtxWaitEvent)
#undef HEDDLE_LOAD
  if (const int status = api.init(0); status != success) {
    api.is_absent = status == no_device || status == stub_library;
    return fmt::format(
        "the CUDA driver did not start, with {}: check nvidia-smi and CUDA_VISIBLE_DEVICES",
        describe(api, status));
  }
  int version = 0;
  api.version(&version);
  api.major = version / 1000;
  api.release = fmt::format("{}.{}", api.major, version % 1000 / 10);
  return "";
}

}  // namespace

const Driver& driver() {
  static const Driver* const loaded = [] {
    auto* api = new Driver;
    api->problem = start(*api);
    return api;
  }();
  return *loaded;
}

void check(int status, const char* action) {
  if (status != success) fail("{} failed with {}", action, describe(driver(), status));
}

}  // namespace heddle::detail::cu
