#include "runtime/program/executable.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "generator/print/names.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/program/dump.hpp"
#include "runtime/program/gated_copy.hpp"
#include "runtime/program/report.hpp"
#include "runtime/program/spares.hpp"

namespace heddle::detail {
namespace {

void check_group(const LaunchStep& launch, const Function& function, const DeviceInfo& device) {
  const auto& [x, y, z] = launch.geometry;
  const std::int64_t items = x.group_size * y.group_size * z.group_size;
  const std::int64_t limit = function.max_group_size();
  if (items <= limit) return;
  throw GroupTooLarge(
      located(fmt::format("a group of {} work-items is too large for this kernel, of which {} runs "
                          "at most {} in a group: use smaller groups or fewer variables",
                          items, device.name, limit),
              launch.where),
      limit);
}

}  // namespace

/// One call of `run`. It holds the spare buffers, and gives them back however the call ends.
class Executable::Run {
 public:
  Run(Executable& executable, DeviceState& device, const Inventory& inventory,
      std::span<BufferRef> given = {})
      : executable_(executable),
        device_(device),
        inventory_(inventory),
        given_(given),
        spares_(device) {}
  ~Run() {
    if (number_table_) device_.release(std::move(number_table_), true);
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// Before anything is queued, so that a full device leaves the data as it was.
  void borrow_spares() { spares_.borrow(executable_.plan_); }

  /// Runs the inner part of the first kernel meanwhile, if it has one. Returns the steps done.
  std::size_t await(const HaloWait& halos, const RunClock& clock) {
    const std::vector<Step>& steps = executable_.plan_.steps;
    const auto* first = steps.empty() ? nullptr : std::get_if<LaunchStep>(steps.data());
    if (first == nullptr || first->inner_groups == 0) {
      halos({});
      return 0;
    }
    const std::int64_t inner = first->inner_groups;
    Launcher& launcher = executable_.launchers_[0];
    try {
      halos([&] {
        launch(*first, launcher, clock, Interval{0, inner});
        device_.queues().mark_compute();  // so that the driver starts them
      });
      launch(*first, launcher, clock, Interval{inner, first->geometry[0].count});
      device_.backend().join();
    } catch (...) {
      // The queues' markers know nothing of the inner part yet.
      device_.backend().join();
      device_.backend().finish();
      throw;
    }
    return 1;
  }

  void step(const RunClock& clock, Callback<void(int)> call, HaloWait* halos) {
    const std::vector<Step>& steps = executable_.plan_.steps;
    const bool waits = halos != nullptr && *halos;
    for (std::size_t i = waits ? await(std::exchange(*halos, {}), clock) : 0; i < steps.size();
         ++i) {
      if (const auto* launch_step = std::get_if<LaunchStep>(&steps[i])) {
        launch(*launch_step, executable_.launchers_[i], clock);
      } else if (const auto* exchange = std::get_if<ExchangeStep>(&steps[i])) {
        std::swap(slot(exchange->a), slot(exchange->b));
      } else if (const auto* copy = std::get_if<CopyStep>(&steps[i])) {
        copy_behind_gates(device_, slot(copy->from), slot(copy->to));
      } else {
        call(std::get<CallStep>(steps[i]).statement);
      }
    }
  }

 private:
  BufferRef& slot(std::size_t index) {
    if (!given_.empty()) return given_[index];
    const auto& grids = inventory_.grids;
    return index < grids.size() ? storage_of(*grids[index].grid).buffer
                                : spares_[index - grids.size()];
  }

  const BufferRef& number_table() {
    if (number_table_) return number_table_;
    const auto table = std::make_shared<std::vector<std::uint64_t>>();
    for (const Node* number : inventory_.numbers) table->push_back(number->bits);
    const auto bytes = static_cast<std::int64_t>(table->size() * sizeof(std::uint64_t));
    number_table_ = device_.borrow(bytes);
    const Rows all{0, bytes};
    device_.queues().transfer_in_order(*number_table_,
                                       {Queue::upload, {&all, 1}, table->data(), table});
    return number_table_;
  }

  void bind_buffer(Launcher& launcher, int position, const BufferRef& buffer, bool is_written) {
    device_.queues().use(*buffer, is_written);
    std::weak_ptr<Buffer>& bound = launcher.buffers[position];
    if (!bound.owner_before(buffer) && !buffer.owner_before(bound)) return;
    launcher.function->bind(position, *buffer);
    bound = buffer;
  }

  static void bind_number(Launcher& launcher, int position, std::uint64_t bits, std::size_t size) {
    if (launcher.numbers[position] == bits) return;
    launcher.function->bind(position, std::as_bytes(std::span(&bits, 1)).first(size));
    launcher.numbers[position] = bits;
  }

  Gate gate(std::size_t place) const {
    return place < device_.gates().size() ? device_.gates()[place] : Gate{};
  }

  void bind(const LaunchStep& step, Launcher& launcher, int position, const RunClock& clock,
            std::int64_t first_group) {
    using Kind = Argument::Kind;
    const Argument argument = step.arguments[position];
    switch (argument.kind) {
      case Kind::slot:
        return bind_buffer(launcher, position, slot(argument.index), argument.is_written);
      case Kind::first_group:
        return bind_number(launcher, position, static_cast<std::uint64_t>(first_group),
                           sizeof first_group);
      case Kind::number_table: return bind_buffer(launcher, position, number_table(), false);
      case Kind::check_record:
        return bind_buffer(launcher, position, device_.check_results().record(), true);
      case Kind::number: {
        const Node& node = *inventory_.numbers[argument.index];
        return bind_number(launcher, position, node.bits, size_of(node.type));
      }
      case Kind::step_index: {
        const std::int64_t count =
            argument.index == 0 ? clock.step : clock.leads[argument.index - 1];
        return launcher.function->bind_changing(position, std::as_bytes(std::span(&count, 1)));
      }
      case Kind::check_tag:
        return bind_number(launcher, position, device_.check_results().tag_for(step.checks), 4);
      case Kind::gate: {
        const Grid* stop = gate(argument.index).stop;
        return bind_buffer(launcher, position,
                           stop != nullptr ? storage_of(*stop).buffer : device_.open_gate(), false);
      }
      case Kind::gate_round: return bind_number(launcher, position, gate(argument.index).round, 4);
    }
  }

  /// If only some `groups` are to run, inner ones run aside.
  void launch(const LaunchStep& step, Launcher& launcher, const RunClock& clock,
              std::optional<Interval> groups = {}) {
    LaunchSize size{.local_bytes = step.local_bytes};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const LaunchAxis& along = step.geometry[axis];
      const std::int64_t count =
          groups && axis == 0 ? groups->size()
          : along.count_number < 0
              ? along.count
              : static_cast<std::int64_t>(inventory_.numbers[along.count_number]->bits);
      if (count == 0) return;
      size.group[axis] = along.group_size;
      size.items[axis] = ceil_div(count, along.per_group) * along.group_size;
    }
    for (int position = 0; position < std::ssize(step.arguments); ++position) {
      bind(step, launcher, position, clock, groups ? groups->begin : 0);
    }
    if (executable_.times_) {
      device_.stopwatch().launch(device_.backend(), *launcher.function, size, executable_.times_,
                                 launcher.kernel);
    } else if (groups && groups->begin == 0) {
      device_.backend().launch_aside(*launcher.function, size);
    } else {
      device_.backend().launch(*launcher.function, size);
    }
    device_.count_launch();
    device_.count_queued();
  }

  Executable& executable_;
  DeviceState& device_;
  const Inventory& inventory_;
  std::span<BufferRef> given_;  // instead of the grids
  Spares spares_;
  BufferRef number_table_;
};

void Executable::prepare(DeviceState& device) {
  if (is_prepared_) return;
  const bool profiles = is_profiling() && !is_measuring_bandwidth();
  if (profiles) measured_bandwidth(device);
  std::shared_ptr<Module> module;
  if (!plan_.source.empty()) {
    dump_source(plan_.source, identifier_for(name_));
    module = device.module_for(plan_.source, origin_);
  }
  const auto guard = device.lock();
  if (is_prepared_) return;
  if (profiles && !times_) keep_for_exit(start_timing(device));
  std::vector<Launcher> launchers(plan_.steps.size());
  for (std::size_t i = 0, kernel = 0; i < launchers.size(); ++i) {
    if (const auto* launch = std::get_if<LaunchStep>(&plan_.steps[i])) {
      launchers[i].function = device.backend().function(*module, launch->kernel);
      check_group(*launch, *launchers[i].function, device.info());
      spills_much_ |= launchers[i].function->resources.spilled_bytes >
                      launch->tolerated_spill.value_or(INT64_MAX);
      if (launch->checks) device.check_results().record();
      launchers[i].kernel = kernel++;
      launchers[i].buffers.resize(launch->arguments.size());
      launchers[i].numbers.resize(launch->arguments.size());
    }
  }
  module_ = std::move(module);
  launchers_ = std::move(launchers);
  is_prepared_ = true;
}

const std::shared_ptr<PlanTimes>& Executable::start_timing(const DeviceState& device) {
  times_ = std::make_shared<PlanTimes>(plan_, name_, device.info(), device.target());
  times_->bandwidth = device.bandwidth;
  return times_;
}

void Executable::run(DeviceState& device, const Inventory& inventory, std::int64_t repeats,
                     RunClock& clock, Callback<void(int)> call, HaloWait* halos) {
  if (repeats == 0) return;
  Run run(*this, device, inventory);
  run.borrow_spares();
  for (; repeats > 0; --repeats, clock.step += plan_.depth) run.step(clock, call, halos);
}

void Executable::run_on(DeviceState& device, std::span<BufferRef> buffers) {
  const Inventory none;
  Run(*this, device, none, buffers)
      .step(
          {}, [](int) {}, nullptr);
}

}  // namespace heddle::detail
