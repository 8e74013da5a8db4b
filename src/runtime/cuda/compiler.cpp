#include "runtime/cuda/compiler.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "elements/fail.hpp"
#include "runtime/backend.hpp"

namespace heddle::detail::cu {
namespace {

constexpr const char* no_contraction = "--fmad=false";

struct Text {
  int (*size)(void*, std::size_t*) = nullptr;
  int (*get)(void*, char*) = nullptr;

  std::string of(void* program) const {
    std::size_t bytes = 0;
    size(program, &bytes);
    std::string text(bytes, '\0');
    if (bytes > 0) get(program, text.data());
    return text;
  }
};

struct Compiler {
  int (*create)(void**, const char*, const char*, int, const char* const*,
                const char* const*) = nullptr;
  int (*destroy)(void**) = nullptr;
  int (*compile)(void*, int, const char* const*) = nullptr;
  Text log, machine_code, ptx;
  std::vector<int> capabilities;
  int major = 0;
  std::string version;
  std::string problem;
};

void* open_library() {
  std::vector<std::string> folders{""};
  if (const char* toolkit = std::getenv("CUDA_PATH"))
    folders.push_back(fmt::format("{}/lib64/", toolkit));
  folders.emplace_back("/usr/local/cuda/lib64/");
  for (const std::string& folder : folders) {
    for (const char* name : {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"}) {
      if (void* library = dlopen((folder + name).c_str(), RTLD_NOW)) return library;
    }
  }
  return nullptr;
}

std::string start(Compiler& api) {
  void* library = open_library();
  if (library == nullptr) {
    return "there is no NVRTC (libnvrtc.so), which compiles CUDA kernels: install the CUDA "
           "toolkit, "
           "12 or later, and set CUDA_PATH if it is not in /usr/local/cuda";
  }
  const char* missing = nullptr;
  const auto load = [&]<class Pointer>(Pointer& function, const char* symbol) {
    function = reinterpret_cast<Pointer>(dlsym(library, symbol));
    if (function == nullptr) missing = symbol;
  };
  int (*version)(int*, int*) = nullptr;
  int (*count_capabilities)(int*) = nullptr;
  int (*list_capabilities)(int*) = nullptr;
  load(version, "nvrtcVersion");
  load(count_capabilities, "nvrtcGetNumSupportedArchs");
  load(list_capabilities, "nvrtcGetSupportedArchs");
  load(api.create, "nvrtcCreateProgram");
  load(api.destroy, "nvrtcDestroyProgram");
  load(api.compile, "nvrtcCompileProgram");
  load(api.log.size, "nvrtcGetProgramLogSize");
  load(api.log.get, "nvrtcGetProgramLog");
  load(api.machine_code.size, "nvrtcGetCUBINSize");
  load(api.machine_code.get, "nvrtcGetCUBIN");
  load(api.ptx.size, "nvrtcGetPTXSize");
  load(api.ptx.get, "nvrtcGetPTX");
  if (missing != nullptr) return fmt::format("NVRTC lacks {}: install CUDA 12 or later", missing);
  int minor = 0, count = 0;
  version(&api.major, &minor);
  api.version = fmt::format("{}.{}", api.major, minor);
  count_capabilities(&count);
  api.capabilities.resize(count);
  list_capabilities(api.capabilities.data());
  return "";
}

const Compiler& compiler() {
  static const Compiler* const loaded = [] {
    auto* api = new Compiler;
    api->problem = start(*api);
    return api;
  }();
  return *loaded;
}

}  // namespace

const std::string& compiler_problem() { return compiler().problem; }

std::string compiler_problem(int capability, int driver_major) {
  const Compiler& api = compiler();
  if (!api.problem.empty()) return api.problem;
  if (api.major > driver_major) {
    return fmt::format(
        "NVRTC {} is newer than the driver, which is for CUDA {}: update the driver, or use OpenCL",
        api.version, driver_major);
  }
  if (api.capabilities.empty() || capability < api.capabilities.front()) {
    return fmt::format(
        "NVRTC {} no longer compiles for sm_{}: install an older toolkit, or use OpenCL",
        api.version, capability);
  }
  return "";
}

std::string compiler_identity() {
  return fmt::format("NVRTC {} {}", compiler().version, no_contraction);
}

std::string compile(const std::string& source, int capability) {
  const Compiler& api = compiler();
  if (const std::string why = compiler_problem(capability, api.major); !why.empty())
    fail("{}", why);
  const auto after = std::ranges::upper_bound(api.capabilities, capability);
  const bool is_known = after[-1] == capability;
  const std::string architecture =
      fmt::format("--gpu-architecture={}_{}", is_known ? "sm" : "compute", after[-1]);
  const std::array options{architecture.c_str(), no_contraction, "--std=c++17", "-w"};

  void* program = nullptr;
  if (const int status = api.create(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
      status != 0) {
    fail("NVRTC could not create a program, with error {}", status);
  }
  const std::unique_ptr<void*, int (*)(void**)> owner(&program, api.destroy);
  if (api.compile(program, static_cast<int>(options.size()), options.data()) != 0) {
    fail("NVRTC rejected a kernel:\n{}\n{}", api.log.of(program).c_str(), numbered(source));
  }
  return (is_known ? api.machine_code : api.ptx).of(program);
}

}  // namespace heddle::detail::cu
