#include "runtime/program/gathered_steps.hpp"

#include "runtime/device/exit.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail {
namespace {

constexpr std::int64_t longest_gathered_run = 64;

}  // namespace

void GatheredSteps::follow(DeviceState& device, const PreparedRun& run) {
  const auto is_shared = [](const auto& entry) { return storage_of(*entry.grid).home != nullptr; };
  if (run.route.steps > longest_gathered_run || !device.may_hold_work() ||
      std::ranges::any_of(run.plans->inventory().grids, is_shared)) {
    in_a_row_ = 0;
    return;
  }
  in_a_row_ += run.route.steps;
  device.hold(this);
}

bool GatheredSteps::try_add(DeviceState& device, std::int64_t steps) {
  if (!routes_ || steps > longest_gathered_run || !device.may_hold_work()) return false;
  const PreparedRun& pass = routes_->pass;
  const auto add = [&] {
    held_ += steps;
    pass.count_steps(steps);
    launch(pass, held_ / pass.route.steps);
  };
  device.hold(nullptr);
  try {
    use_grids(device, pass.plans->inventory().grids, add, pass.plans.get());
  } catch (...) {
    // Of this run, only what has been launched has happened.
    const std::int64_t undone = std::min(held_, steps);
    held_ -= undone;
    pass.count_steps(-undone);
    device.hold(this);
    throw;
  }
  device.hold(this);
  return true;
}

/// The counts include the held steps, and a launch needs them as they were before those.
void GatheredSteps::launch(const PreparedRun& run, std::int64_t times) {
  if (times == 0) return;
  const std::int64_t end = *run.count;
  const auto hold_the_rest = [&] {
    held_ = end - *run.count;
    run.count_steps(held_);
  };
  run.count_steps(-held_);
  try {
    for (bool is_displaced = false; times > 0; --times) run.run(is_displaced);
  } catch (...) {
    hold_the_rest();
    throw;
  }
  hold_the_rest();
}

void GatheredSteps::launch_all(DeviceState& device) noexcept {
  const std::optional<Routes> routes = std::exchange(routes_, std::nullopt);
  if (!routes || held_ == 0 || is_exiting()) return;
  last_rest_ = held_;
  try {
    held_ == routes->rest.route.steps ? launch(routes->rest, 1) : launch(routes->one_step, held_);
    device.queues().end_run();
  } catch (const std::exception& error) {
    routes->pass.count_steps(-std::exchange(held_, 0));
    device.check_results().hold({error.what()});
  }
}

}  // namespace heddle::detail
