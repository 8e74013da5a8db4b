#include "runtime/backends/cuda/compiler.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "elements/fail.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/backends/cuda/toolkit.hpp"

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
  Text log, machine_code, ptx, linkable;
  std::vector<int> capabilities;
  int major = 0;
  std::string version;
};

/// Returns what is wrong with the library, if anything.
std::string start(Compiler& api, void* library) {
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
  load(api.linkable.size, "nvrtcGetLTOIRSize");
  load(api.linkable.get, "nvrtcGetLTOIR");
  if (missing != nullptr) return fmt::format("it lacks {}", missing);
  int minor = 0, count = 0;
  if (version(&api.major, &minor) != 0 || count_capabilities(&count) != 0 || count < 1)
    return "it does not answer, as a stub would not";
  api.version = fmt::format("{}.{}", api.major, minor);
  api.capabilities.resize(count);
  list_capabilities(api.capabilities.data());
  std::ranges::sort(api.capabilities);
  return "";
}

struct Compiled {
  bool is_rejected = false;
  std::string text;  // the code, or else the log
};

Compiled compile_with(const Compiler& api, const std::string& source, int capability,
                      bool is_for_linker = false) {
  const auto after = std::ranges::upper_bound(api.capabilities, capability);
  const bool is_known = after[-1] == capability && !is_for_linker;
  const std::string architecture =
      fmt::format("--gpu-architecture={}_{}", is_known ? "sm" : "compute", after[-1]);
  std::vector options{architecture.c_str(), "--std=c++17", "-w"};
  if (is_for_linker) {
    options.insert(options.end(), {"--relocatable-device-code=true", "-dlto"});
  } else {
    options.push_back(no_contraction);
  }

  void* program = nullptr;
  if (const int status = api.create(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
      status != 0) {
    return {true, fmt::format("it could not create a program, with error {}", status)};
  }
  const std::unique_ptr<void*, int (*)(void**)> owner(&program, api.destroy);
  if (api.compile(program, static_cast<int>(options.size()), options.data()) != 0) {
    const std::string log = api.log.of(program);
    return {true, log.substr(0, log.find('\0'))};
  }
  return {false, (is_for_linker ? api.linkable
                  : is_known    ? api.machine_code
                                : api.ptx)
                     .of(program)};
}

std::string why_unfit(const Compiler& api, int capability, int driver_major) {
  if (api.major > driver_major) {
    return fmt::format("NVRTC {} is newer than the driver, which is for CUDA {}", api.version,
                       driver_major);
  }
  if (capability < api.capabilities.front())
    return fmt::format("NVRTC {} no longer compiles for sm_{}", api.version, capability);
  // It loads a second library only now, which may be missing.
  const Compiled trial = compile_with(api, "extern \"C\" __global__ void trial() {}\n", capability);
  return trial.is_rejected ? "it compiles nothing: " + trial.text : "";
}

struct Choice {
  Compiler api;
  std::string problem;
};

Choice choose(int capability, int driver_major) {
  std::string reasons;
  std::set<void*> tried;  // one library has several names
  for (const std::string& file :
       toolkit_files({"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"})) {
    Compiler api;
    std::string why;
    if (void* library = dlopen(file.c_str(), RTLD_NOW); library == nullptr) {
      why = dlerror();
      if (why.starts_with(file + ": cannot open shared object")) continue;
    } else {
      if (!tried.insert(library).second) continue;
      why = start(api, library);
      if (why.empty()) why = why_unfit(api, capability, driver_major);
      if (why.empty()) return {api, ""};
    }
    reasons += fmt::format("\n  {}: {}", file, why);
  }
  return {{},
          fmt::format("there is no {}NVRTC (libnvrtc.so), which compiles CUDA kernels: install a "
                      "CUDA toolkit, 12 or later, that suits the GPU and its driver, and set "
                      "CUDA_PATH if it is not in /usr/local{}",
                      reasons.empty() ? "" : "usable ", reasons)};
}

const Choice& chosen(int capability, int driver_major) {
  static std::mutex mutex;
  static auto* const choices = new std::map<std::pair<int, int>, Choice>;
  const std::scoped_lock lock(mutex);
  const std::pair key(capability, driver_major);
  if (!choices->contains(key)) choices->emplace(key, choose(capability, driver_major));
  return choices->at(key);
}

std::string code_of(const std::string& source, const Choice& choice, int capability,
                    bool is_for_linker) {
  if (!choice.problem.empty()) fail("{}", choice.problem);
  Compiled result = compile_with(choice.api, source, capability, is_for_linker);
  if (result.is_rejected) fail("NVRTC rejected a kernel:\n{}\n{}", result.text, numbered(source));
  return std::move(result.text);
}

}  // namespace

std::string compiler_problem(int capability, int driver_major) {
  return chosen(capability, driver_major).problem;
}

std::string compiler_identity(int capability, int driver_major) {
  return fmt::format("NVRTC {} {}", chosen(capability, driver_major).api.version, no_contraction);
}

std::string compile(const std::string& source, int capability, int driver_major) {
  return code_of(source, chosen(capability, driver_major), capability, false);
}

std::string compile_for_linker(const std::string& source, int capability, int driver_major) {
  return code_of(source, chosen(capability, driver_major), capability, true);
}

}  // namespace heddle::detail::cu
