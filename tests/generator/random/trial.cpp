#include "trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <heddle/elements/error.hpp>
#include <heddle/runtime/control.hpp>

#include "elements/recorder.hpp"
#include "listing.hpp"
#include "mirror.hpp"
#include "random_statements.hpp"
#include "runtime/device/introspection.hpp"

namespace heddle::oracle {
namespace {

class Trial {
 public:
  Trial(std::uint64_t seed, Family family, Manner manner, std::span<const Machine> machines)
      : seed_(seed),
        family_(family),
        dice_(Dice(seed).bits()),
        world_(dice_, dice_.pick(machines), family),
        body_dice_(dice_.bits()) {
    world_.at_once = manner == Manner::at_once;
    if (!world_.at_once) {
      options_.vector_width = dice_.pick({0, 0, 1, 2, 4, 8, 16});
      options_.unaligned = dice_.percent(30);
      options_.fma = dice_.percent(35);
    }
    world_.fma = options_.fma;
    if (!world_.at_once && world_.has_whole_field_statements()) pin_schedule();
  }

  Outcome run(bool verbose) {
    Outcome outcome;
    try {
      record();
      if (verbose) fmt::print(stderr, "{}", report());
      for (const ViewRef& each : world_.everything()) fill(each);
      Interpreter before = interpreter_;
      const int steps = options_.tile_depth + dice_.pick({1, 1, 2, 3});
      outcome.has_own_schedule = !world_.at_once && program_->source(steps) != program_->source();
      outcome.failure = advance(steps);
      measure_variety(world_, before, interpreter_, outcome);
      if (outcome.failure.empty() && dice_.percent(50)) {
        change_between_runs();
        const bool with_transfers = world_.has_whole_field_statements() && dice_.percent(60);
        outcome.failure = advance(options_.tile_depth + dice_.pick({1, 2}), with_transfers);
      }
    } catch (const std::exception& error) {
      outcome.failure = fmt::format("it threw: {}\n", error.what());
    }
    if (!outcome.failure.empty()) outcome.failure += report();
    return outcome;
  }

  std::string record_source() {
    record();
    return source();
  }

 private:
  void pin_schedule() {
    const bool on_gpu = world_.machine.schedules == "gpu";
    if (dice_.percent(family_ == Family::streams ? 10 : 40))
      options_.march = dice_.pick({1, 2, 3, 7, 16});
    if (family_ == Family::streams) options_.in_place = true;
    if (family_ != Family::stencils) {
      if (on_gpu && dice_.percent(15))
        options_.group = {dice_.pick({1, 5, 32}), dice_.pick({0, 2, 3})};
      return;
    }
    options_.tile_depth = dice_.pick({2, 2, 3, 4});
    if (dice_.percent(60)) options_.group[0] = dice_.pick({6, 9, 16, 30});
    if (dice_.percent(50))
      options_.rows = on_gpu ? dice_.pick({1, 2, 3}) : dice_.pick({10, 15, 20});
    if (on_gpu && dice_.percent(50)) options_.group[1] = dice_.pick({5, 8});
  }

  /// Gives up pins until the tile fits the device.
  void make_program() {
    const bool is_gated = !world_.at_once && options_.tile_depth == 0 &&
                          family_ != Family::streams && dice_.aside().percent(20);
    for (int attempt = 0; !program_; ++attempt) {
      try {
        program_.emplace([&] { is_gated ? gated_body() : body(); }, options_);
      } catch (const Error& error) {
        if (std::string_view(error.what()).find("pinned schedule") == std::string_view::npos) throw;
        if (attempt == 0) options_.group = {}, options_.rows = 0;
        if (attempt == 1) options_.vector_width = 0;
        if (attempt > 1) --options_.tile_depth;
      }
    }
  }

  /// Makes the same statements each time.
  void body() const {
    Dice dice = body_dice_;
    const Program* inner = inner_ ? &*inner_ : nullptr;
    if (world_.has_whole_field_statements()) {
      return make_field_statements(dice, world_, dice.pick({1, 1, 2, 2, 3}), inner);
    }
    std::vector<NodeRef> old_values;
    if (!world_.at_once) old_values.push_back(make_read(dice.pick(world_.scalars)));
    if (dice.percent(10)) make_field_statements(dice, world_, 1, nullptr);
    make_item_kernel(dice, world_, old_values);
    if (dice.percent(10)) make_field_statements(dice, world_, 1, nullptr);
  }

  /// Does what `body` does, under conditions that only the device knows.
  void gated_body() const {
    const Scalar<bool> yes(device_of(world_.fields.front()), true);
    when(!yes, [&] { body(); });
    when(yes, [&] { body(); });
  }

  void record() {
    if (family_ == Family::fields && !world_.at_once && dice_.percent(15)) {
      inner_.emplace([&] { make_field_statements(dice_, world_, 1, nullptr); }, options_);
    }
    recording_.statements = record_program([&] { body(); });
    make_program();
  }

  void fill(const ViewRef& whole) {
    Cells cells = random_cells(dice_, stored_type(whole), whole->shape.cells());
    if (whole == world_.tally && is_floating(stored_type(whole))) {
      // Atomic sums of quarters are exact, in any order.
      std::vector<Bits> quarters(whole->shape.cells());
      for (Bits& each : quarters) each = rounded(stored_type(whole), dice_.between(-99, 99) / 4.0L);
      cells = cells_of(stored_type(whole), quarters);
    }
    const bool waits = whole->shape.rank == 0 || dice_.percent(50);
    (waits ? write_both : write_both_async)(interpreter_, whole, cells);
  }

  /// A built Program must notice each of these.
  void change_between_runs() {
    if (dice_.percent(60)) fill(dice_.pick(world_.everything()));
    for (std::size_t k = 1; k < world_.fields.size(); ++k) {
      const ViewRef &a = world_.fields[k - 1], &b = world_.fields[k];
      if (!can_swap(a, b) || dice_.percent(50)) continue;
      swap_contents(a, b, {});
      interpreter_.cells(a->grid).swap(interpreter_.cells(b->grid));
    }
  }

  void run_both(int steps) {
    interpreter_.run(recording_, steps);
    if (!world_.at_once) program_->run(steps);
    for (int step = 0; world_.at_once && step < steps; ++step) body();
    runs_ += fmt::format(" run({})", steps);
  }

  /// Downloads and uploads amid more runs, with no wait until all are queued.
  std::string transfer_between_runs() {
    std::vector<std::tuple<ViewRef, HostRef, std::vector<Bits>>> downloads;
    for (int action = 0; action < 8; ++action) {
      const ViewRef field = dice_.pick(world_.fields);
      if (const int kind = dice_.below(4); kind == 0) {
        run_both(1);
      } else if (kind == 1) {
        fill(field);
      } else {
        downloads.emplace_back(field, download_staged(field, {}), values_in(interpreter_, field));
      }
    }
    std::string found;
    for (const auto& [field, block, expected] : downloads) {
      found += differences(field, values_downloaded(field, block), expected);
    }
    return found.empty() ? found : "Downloaded between runs, " + found;
  }

  std::string advance(int steps, bool with_transfers = false) {
    run_both(steps);
    std::string found = with_transfers ? transfer_between_runs() : "";
    for (const ViewRef& each : world_.everything()) {
      found += differences(each, values_on_device(each), values_in(interpreter_, each));
    }
    return found;
  }

  std::string source() const {
    try {
      return program_ ? program_->source(std::max(options_.tile_depth, 1)) : "";
    } catch (const std::exception& error) {
      return fmt::format("no source: {}\n", error.what());
    }
  }

  std::string report() const {
    return fmt::format(
        "HEDDLE_RANDOM_FIRST={} HEDDLE_RANDOM_COUNT=1 repeats this.\n"
        "{} schedules, vector_width {}, unaligned {}, fma {}, tile_depth {};{}\n{}{}\n{}",
        seed_, world_.machine.schedules, options_.vector_width, options_.unaligned, options_.fma,
        options_.tile_depth, runs_, listing_of(recording_),
        world_.at_once ? "These ran at once. As a Program they would be:\n" : "", source());
  }

  std::uint64_t seed_;
  Family family_;
  Dice dice_;
  World world_;
  Dice body_dice_;
  Options options_;
  std::optional<Program> inner_, program_;
  Recording recording_;
  Interpreter interpreter_;
  std::string runs_;
};

}  // namespace

std::vector<Machine> machines_for(const Device& device) {
  std::vector<Machine> machines;
  for (const Architecture architecture : {Architecture::gpu, Architecture::cpu}) {
    if (architecture == Architecture::cpu && device.name().starts_with("llvmpipe"))
      continue;  // it cuts long loops
    bool has_64_bit_atomics = false;
    const Device reopened = reopen(device, [&](auto& target) {
      target.architecture = architecture;
      target.has_subnormal_floats = true;  // the samples have some, so nothing may refuse them
      has_64_bit_atomics = target.has_64_bit_atomics;
    });
    machines.push_back(
        {reopened, architecture == Architecture::gpu ? "gpu" : "cpu", has_64_bit_atomics});
  }
  return machines;
}

std::vector<Machine> pipelines_for(const Device& device) {
  const auto adjust = [](Target& target) {
    // A CPU's compiler takes minutes to unroll a line buffer.
    if (target.architecture != Architecture::fpga) target.fpga.vendor = FpgaVendor::none;
    target.architecture = Architecture::fpga;
    target.fpga.is_single_item = true;
  };
  return {{reopen(device, adjust), "fpga", false}};
}

void measure_variety(const World& world, Interpreter& before, Interpreter& after,
                     Outcome& outcome) {
  for (const ViewRef& field : world.fields) {
    if (before.cells(field->grid) == after.cells(field->grid)) continue;
    ++outcome.changed_fields;
    outcome.lively_fields += is_lively(value_type_of(field), values_in(after, field)) ? 1 : 0;
  }
}

Outcome run_trial(std::uint64_t seed, Family family, Manner manner,
                  std::span<const Machine> machines, bool verbose) {
  return Trial(seed, family, manner, machines).run(verbose);
}

std::string source_of_trial(std::uint64_t seed, Family family, std::span<const Machine> machines) {
  return Trial(seed, family, Manner::in_program, machines).record_source();
}

std::uint64_t setting(const char* name, std::uint64_t usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : usual;
}

}  // namespace heddle::oracle
