// Chooses among the devices.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/device/device_choice.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/device/warn.hpp"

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
  std::vector<std::string> left_out;
  /// Why a back end has no device, if so.
  std::map<Dialect, std::string> problems;

  void add(Dialect dialect, detail::Discovery found) {
    for (auto& backend : found.backends) devices.push_back(device_on(std::move(backend)));
    left_out.insert(left_out.end(), found.left_out.begin(), found.left_out.end());
    problems[dialect] =
        found.left_out.empty() ? found.absence : fmt::to_string(fmt::join(found.left_out, "\n"));
  }
};

/// Never destroyed, so that static fields may outlive any other object.
const Registry& registry() {
  static const Registry* const found = [] {
    auto result = std::make_unique<Registry>();
    result->add(Dialect::opencl, detail::discover_opencl());
    result->add(Dialect::cuda, detail::discover_cuda());
    return result.release();
  }();
  return *found;
}

const std::vector<Device>& at_least_one_device() {
  const auto& [devices, left_out, problems] = registry();
  if (!devices.empty()) return devices;
  if (left_out.empty()) fail("{}", problems.at(Dialect::opencl));
  fail("no device can be used:\n{}", fmt::join(left_out, "\n"));
}

/// For whoever leaves the choice to the library, and may get a slower device than they expect.
void tell_what_is_left_out() {
  static std::once_flag told;
  std::call_once(told, [] { std::ranges::for_each(registry().left_out, detail::warn); });
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

detail::Hardware hardware_of(const Device& device) {
  return detail::state_of(device).backend().hardware();
}

Device best_of(const std::vector<Device>& devices) {
  std::vector<detail::Candidate> candidates;
  candidates.reserve(devices.size());
  for (const Device& device : devices) candidates.push_back({device.info(), hardware_of(device)});
  return devices[detail::best_candidate(candidates)];
}

Device best_reliable(std::vector<Device> devices) {
  const Device first = devices.front();
  std::erase_if(devices, [](const Device& each) { return !hardware_of(each).unreliable.empty(); });
  if (!devices.empty()) return best_of(devices);
  fail("there is only {}, which must be chosen by its name or index, as with HEDDLE_DEVICE: {}",
       first.name(), hardware_of(first).unreliable);
}

Device best_in(Dialect dialect, std::string_view selector, std::string_view source) {
  std::vector<Device> devices = registry().devices;
  std::erase_if(devices, [&](const Device& device) { return device.info().dialect != dialect; });
  if (!devices.empty()) return best_reliable(devices);
  fail("{}\"{}\": {}", source, selector, registry().problems.at(dialect));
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
  for (const std::string& reason : registry().left_out) listing += "\n" + reason;
  if (matches.empty()) fail("{}\"{}\" matches no device. There are:{}", source, selector, listing);
  if (wanted == "gpu") tell_what_is_left_out();
  return is_kind ? best_reliable(matches) : best_of(matches);
}

}  // namespace

Device Device::best() {
  const char* selector = std::getenv("HEDDLE_DEVICE");
  if (selector != nullptr && *selector != '\0') return find_device(selector, "HEDDLE_DEVICE=");
  const std::vector<Device>& devices = at_least_one_device();
  tell_what_is_left_out();
  return best_reliable(devices);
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
