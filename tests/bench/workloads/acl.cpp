// One ACL program on Heddle and, as the baseline, on ASL's own library. Both define the same names,
// so each is a module of its own that lies beside this program.
#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "acl/contender.hpp"
#include "workload.hpp"

namespace bench {
namespace {

std::filesystem::path module_called(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name + ".so");
}

// It opens every platform as it is loaded, and aborts if one has no device.
bool can_load_libasl() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  return std::ranges::all_of(platforms, [](const cl::Platform& platform) {
    cl_uint count = 0;
    return clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) == CL_SUCCESS;
  });
}

AclContender prepare(const std::filesystem::path& module, const AclRequest& request) {
  void* const library = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library != nullptr ? dlsym(library, "prepare_acl_contender") : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror());
  AclContender contender;
  reinterpret_cast<decltype(&prepare_acl_contender)>(entry)(request, contender);
  return contender;
}

Row compare(const std::string& name, const AclRequest& request, Batches batches, double target) {
  std::vector<AclContender> sides{prepare(module_called("acl-heddle"), request)};
  if (const auto baseline = module_called("acl-libasl"); exists(baseline) && can_load_libasl())
    sides.push_back(prepare(baseline, request));
  std::vector<Contender> contenders;
  for (const AclContender& side : sides) {
    contenders.emplace_back([&side](int repeats) {
      for (int i = 0; i < repeats; ++i) side.step();
    });
  }
  const std::vector<double> seconds = race(contenders, batches);
  if (!sides.front().is_right()) throw std::runtime_error(name + " is wrong on Heddle");
  if (!sides.back().is_right()) throw std::runtime_error(name + " is wrong on libasl");
  if (sides.size() == 1) return {name, "steps/s", 1 / seconds[0]};
  return {name, "steps/s", 1 / seconds[0], 1 / seconds[1], at_least(target)};
}

}  // namespace

Rows acl(Setup& setup) {
  constexpr double level = 0.95;
  const std::string& device = setup.device.name();
  const unsigned int size = setup.on_gpu ? 1U << 27 : 1U << 24;
  const Batches sweeps = setup.sweeps();
  Rows rows;
  for (const bool simd : {false, true}) {
    const std::string kind = simd ? "_simd" : "";
    rows.push_back(compare("acl_triad" + kind, {"triad", device, size, simd}, sweeps,
                           setup.on_gpu ? 1.25 : level));
    rows.push_back(compare("acl_heat" + kind, {"stencil", device, size, simd}, sweeps, level));
  }
  rows.push_back(
      compare("acl_dot", {"dot", device, size, false}, {9, 4}, setup.on_gpu ? 30 : level));
  rows.push_back(compare("acl_launch", {"triad", device, 256, false}, {21, 200}, level));
  return rows;
}

}  // namespace bench
