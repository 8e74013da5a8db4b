#include "runtime/device/profile.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <mutex>

#include "elements/fail.hpp"
#include "runtime/cache/disk_cache.hpp"
#include "runtime/device/environment.hpp"
#include "runtime/device/warn.hpp"
#include "runtime/program/report.hpp"

namespace heddle::detail {
namespace {

constexpr std::size_t max_running = 4096;
/// About 100 MB of trace.
constexpr std::int64_t max_trace_events = 1'000'000;

struct Profile {
  bool prints = is_switched_on("HEDDLE_PROFILE");
  std::string trace_path = environment("HEDDLE_TRACE");
  std::mutex mutex;
  std::vector<std::shared_ptr<PlanTimes>> plans;
  std::string trace;
  std::int64_t events = 0;
  int devices = 0;
};

void tell_at_exit();

/// Never destroyed, so that it outlives every device.
Profile& profile() {
  static Profile* const only = [] {
    auto* made = new Profile;
    if (made->prints || !made->trace_path.empty()) std::atexit(tell_at_exit);
    return made;
  }();
  return *only;
}

void tell_at_exit() {
  Profile& all = profile();
  const std::scoped_lock lock(all.mutex);
  for (const auto& times : all.plans) {
    const auto has_run = [](const PlanTimes::Kernel& kernel) { return kernel.launches > 0; };
    if (all.prints && std::ranges::any_of(times->kernels, has_run)) {
      std::fputs((report_of(*times) + '\n').c_str(), stderr);
    }
  }
  if (all.trace_path.empty()) return;
  if (const auto error =
          replace_file(all.trace_path, "{\"traceEvents\": [\n" + all.trace + "\n]}\n")) {
    warn(fmt::format("HEDDLE_TRACE: cannot write {}: {}", all.trace_path, error.message()));
  }
}

/// Anything but plain ASCII is spelt out as its bytes, since a name need not be valid UTF-8.
std::string json_text(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    result +=
        is_plain ? std::string(1, c) : fmt::format("\\u{:04x}", static_cast<unsigned char>(c));
  }
  return result;
}

std::int64_t host_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

bool is_profiling() { return profile().prints || !profile().trace_path.empty(); }

PlanTimes::PlanTimes(const Plan& plan, std::string plan_name, const DeviceInfo& info,
                     const Target& on)
    : name(std::move(plan_name)), device(info.name), target(on), notes(plan.notes) {
  for (const Step& step : plan.steps) {
    if (const auto* launch = std::get_if<LaunchStep>(&step)) kernels.push_back({*launch});
  }
}

void keep_for_exit(std::shared_ptr<PlanTimes> times) {
  const std::scoped_lock lock(profile().mutex);
  profile().plans.push_back(std::move(times));
}

void Stopwatch::launch(Backend& backend, Function& function, const LaunchSize& size,
                       const std::shared_ptr<PlanTimes>& times, std::size_t kernel) {
  Command command{nullptr, Queue::compute, times->kernels[kernel].launch.kernel, times, kernel};
  if (!is_profiling()) backend.finish();
  const std::int64_t start = host_nanoseconds();
  command.end = backend.launch_timed(function, size);
  if (command.end) return note(std::move(command));
  backend.finish();
  record(command, start, host_nanoseconds());
}

void Stopwatch::note_transfer(MarkerRef end, Queue direction, std::string name) {
  note({std::move(end), direction, std::move(name)});
}

void Stopwatch::note(Command command) {
  running_.push_back(std::move(command));
  if (running_.size() < max_running) return;
  running_[max_running / 2].end->wait();
  collect();
}

void Stopwatch::collect() {
  std::erase_if(running_, [&](const Command& command) {
    if (!command.end->is_reached()) return false;
    if (const auto times = command.end->times()) record(command, times->first, times->second);
    return true;
  });
}

void Stopwatch::record(const Command& command, std::int64_t start, std::int64_t end) {
  Profile& all = profile();
  const std::scoped_lock lock(all.mutex);
  if (command.times) {
    PlanTimes::Kernel& kernel = command.times->kernels[command.kernel];
    ++kernel.launches;
    kernel.seconds += 1e-9 * static_cast<double>(end - start);
  }
  if (all.trace_path.empty() || all.events == max_trace_events) return;
  if (!first_start_) number_ = ++all.devices;
  first_start_ = first_start_.value_or(start);
  constexpr std::array queues{"kernels", "uploads", "downloads"};
  all.trace += fmt::format(
      R"({}{{"name": "{}", "cat": "{}", "ph": "X", "pid": {}, "tid": {}, "ts": {:.3f}, "dur": {:.3f}}})",
      all.events++ > 0 ? ",\n" : "", json_text(command.name),
      queues[static_cast<std::size_t>(command.queue)], number_, static_cast<int>(command.queue),
      1e-3 * static_cast<double>(start - *first_start_), 1e-3 * static_cast<double>(end - start));
}

}  // namespace heddle::detail
