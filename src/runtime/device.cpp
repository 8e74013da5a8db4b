// Chooses among the devices.
#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/device_state.hpp"

namespace heddle {
namespace {

using detail::fail;

constexpr std::array<std::string_view, 3> kind_names{"gpu", "cpu", "fpga"};

Device device_on(std::unique_ptr<detail::Backend> backend, const detail::Target& target) {
  return {detail::Inside{}, std::make_shared<detail::DeviceState>(std::move(backend), target)};
}

Device device_on(std::unique_ptr<detail::Backend> backend) {
  const detail::Target target = backend->target();
  return device_on(std::move(backend), target);
}

struct Registry {
  std::vector<Device> devices;
  std::string opencl_problem;
  std::string cuda_problem;
};

/// Never destroyed, so that static fields may outlive any other object.
const Registry& registry() {
  static const Registry* const found = [] {
    detail::Discovery opencl = detail::discover_opencl(), cuda = detail::discover_cuda();
    auto* result = new Registry{{}, std::move(opencl.problem), std::move(cuda.problem)};
    for (auto* backends : {&opencl.backends, &cuda.backends}) {
      for (auto& backend : *backends) result->devices.push_back(device_on(std::move(backend)));
    }
    return result;
  }();
  return *found;
}

const std::vector<Device>& at_least_one_device() {
  if (registry().devices.empty()) fail("{}", registry().opencl_problem);
  return registry().devices;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

/// A GPU before a CPU; then the one with more compute units; then CUDA, which launches faster; then
/// the first.
Device best_of(const std::vector<Device>& devices) {
  return std::ranges::min(devices, {}, [](const Device& device) {
    return std::tuple(device.info().kind, -device.info().compute_units,
                      device.info().dialect != Dialect::cuda);
  });
}

Device best_in(Dialect dialect, std::string_view selector, std::string_view source) {
  std::vector<Device> devices = registry().devices;
  std::erase_if(devices, [&](const Device& device) { return device.info().dialect != dialect; });
  if (!devices.empty()) return best_of(devices);
  fail("{}\"{}\": {}", source, selector,
       dialect == Dialect::cuda ? registry().cuda_problem : registry().opencl_problem);
}

Device offline_device(std::string_view wanted, std::string_view source) {
  using detail::make_offline_backend;
  if (wanted == "offline-gpu") return Device::offline(DeviceKind::gpu);
  if (wanted == "offline-cpu") return Device::offline(DeviceKind::cpu);
  if (wanted == "offline-cuda") return Device::offline(DeviceKind::gpu, Dialect::cuda);
  if (wanted == "offline-intel-fpga") return Device::offline(DeviceKind::fpga);
  if (wanted != "offline-amd-fpga") {
    fail(
        "{}\"{}\" is none of offline-gpu, offline-cpu, offline-cuda, offline-intel-fpga and "
        "offline-amd-fpga",
        source, wanted);
  }
  return device_on(
      make_offline_backend(DeviceKind::fpga, Dialect::opencl, detail::FpgaVendor::amd));
}

/// As with a real device, one selector always gives the same one, so that its fields can meet.
Device known_offline_device(const std::string& wanted, std::string_view source) {
  static std::mutex mutex;
  static auto* const known = new std::map<std::string, Device>;
  const std::scoped_lock lock(mutex);
  if (!known->contains(wanted)) known->emplace(wanted, offline_device(wanted, source));
  return known->at(wanted);
}

Device find_device(std::string_view selector, std::string_view source) {
  const std::string wanted = lower_case(selector);
  if (wanted.starts_with("offline")) return known_offline_device(wanted, source);
  if (wanted == "cuda") return best_in(Dialect::cuda, selector, source);
  if (wanted == "opencl") return best_in(Dialect::opencl, selector, source);
  const std::vector<Device>& devices = at_least_one_device();
  const bool is_kind = std::ranges::count(kind_names, wanted) != 0;
  std::size_t number = 0;
  const auto parsed = std::from_chars(wanted.data(), wanted.data() + wanted.size(), number);
  const bool is_number = parsed.ec == std::errc() && parsed.ptr == wanted.data() + wanted.size();
  if (is_number && number < devices.size()) return devices[number];

  std::vector<Device> matches;
  std::string listing;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    const DeviceInfo& info = devices[index].info();
    const std::string_view kind = kind_names[static_cast<std::size_t>(info.kind)];
    // A short number is an index that is out of range; a long one may be a model.
    const bool is_named =
        !(is_number && wanted.size() < 3) &&
        lower_case(info.name + "\n" + info.platform).find(wanted) != std::string::npos;
    if (is_kind ? kind == wanted : is_named) matches.push_back(devices[index]);
    listing += fmt::format("\n  {}: {} ({}, {})", index, info.name, kind, info.platform);
  }
  if (matches.empty()) fail("{}\"{}\" matches no device. There are:{}", source, selector, listing);
  return best_of(matches);
}

}  // namespace

Device Device::best() {
  const char* selector = std::getenv("HEDDLE_DEVICE");
  if (selector != nullptr && *selector != '\0') return find_device(selector, "HEDDLE_DEVICE=");
  return best_of(at_least_one_device());
}

Device Device::find(std::string_view selector) { return find_device(selector, ""); }

std::vector<Device> Device::all() { return registry().devices; }

Device Device::offline(DeviceKind kind, Dialect dialect) {
  return device_on(detail::make_offline_backend(kind, dialect));
}

const DeviceInfo& Device::info() const { return handle_->info(); }

std::int64_t Device::allocated_bytes() const { return handle_->statistics().allocated_bytes; }

void Device::wait() const {
  detail::require_not_recording("wait()", {});
  handle_->wait();
}

void Device::set_synchronous(bool on) const { handle_->set_synchronous(on); }

namespace detail {

Statistics statistics(const Device& device) { return state_of(device).statistics(); }

Device reopen(const Device& device, Callback<void(Target&)> adjust) {
  Target target = state_of(device).target();
  adjust(target);
  return device_on(state_of(device).backend().reopen(), target);
}

}  // namespace detail
}  // namespace heddle
