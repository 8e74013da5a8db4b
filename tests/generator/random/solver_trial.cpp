#include "solver_trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <heddle/elements/error.hpp>

#include "listing.hpp"
#include "mirror.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/program/program_state.hpp"
#include "solver_parts.hpp"

namespace heddle::oracle {
namespace {

ProgramState& recorded(const Program& program) { return *Inside::handle(program); }
bool mentions(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

SolverPart in_turn(std::vector<SolverPart> parts) {
  return [parts = std::move(parts)] {
    for (const SolverPart& part : parts) part();
  };
}

class SolverTrial {
 public:
  SolverTrial(std::uint64_t seed, Aim aim, std::span<const Machine> machines)
      : seed_(seed),
        aim_(aim),
        dice_(Dice(4 * seed + static_cast<int>(aim)).bits()),
        world_(dice_, dice_.pick(machines), Family::solvers) {
    options_.vector_width = dice_.pick({0, 0, 1, 2, 4, 8});
    world_.fma = options_.fma = dice_.percent(35);
    options_.unchecked = dice_.percent(10);
    if (dice_.percent(70)) options_.march = dice_.pick({1, 2, 3, 7});
    if (aim > Aim::tiles_in_a_step) {
      options_.tile_depth = 1;
      world_.at_once = dice_.percent(20);
      if (world_.at_once) world_.fma = true;
      return;
    }
    if (aim == Aim::time_tiles) options_.tile_depth = dice_.pick({2, 2, 2, 3});
    // Small tiles have many seams.
    const bool on_gpu = world_.machine.schedules == "gpu";
    if (dice_.percent(70)) options_.group[0] = dice_.pick({6, 9, 16});
    if (dice_.percent(50)) options_.rows = on_gpu ? dice_.pick({1, 2}) : dice_.pick({9, 12});
    if (on_gpu && dice_.percent(50)) options_.group[1] = dice_.pick({5, 8});
  }

  SolverOutcome run(bool verbose, std::optional<Trait> points_get) {
    try {
      draw_parts(points_get.has_value());
      make_programs();
      if (aim_ == Aim::time_tiles && programs_.size() == 1) vary_tile();
      outcome_.source = source();
      if (verbose) fmt::print(stderr, "{}", report());
      note_traits();
      if (state_of(world_.machine.device).backend().can_run() && meets_its_aim() &&
          (!points_get || outcome_.traits.contains(*points_get)))
        run_and_compare();
    } catch (const std::exception& error) {
      outcome_.failure += fmt::format("it threw: {}\n", error.what());
    }
    if (!outcome_.failure.empty()) outcome_.failure += report();
    return outcome_;
  }

 private:
  const Program& step() const { return programs_.back(); }
  int pass() const { return std::max(options_.tile_depth, 1); }

  SolverPart any_part() {
    switch (dice_.below(12)) {
      case 0:
      case 1:
      case 2: return random_source(dice_, world_);
      case 3:
      case 4: return random_probe(dice_, world_);
      case 5:
      case 6:
      case 7: return random_companion(dice_, world_);
      case 8:
      case 9: return random_reduction(dice_, world_, false);
      case 10: return random_scalar_update(dice_, world_);
      default: return random_update(dice_, world_);
    }
  }

  void draw_parts(bool has_points) {
    const bool is_for_tiles = aim_ <= Aim::tiles_in_a_step;
    const auto insert = [&](SolverPart part) {
      parts_.insert(parts_.begin() + dice_.between(0, std::ssize(parts_)), std::move(part));
    };
    const auto main_part = [&] {
      return (is_for_tiles && dice_.percent(75) ? random_update : random_fluxes)(dice_, world_);
    };
    insert(main_part());
    if (world_.at_once) return;
    if (aim_ == Aim::tiles_in_a_step) insert(main_part());
    for (auto count = is_for_tiles ? dice_.between(1, 3) : dice_.below(2); count > 0; --count)
      insert(any_part());
    for (auto count = has_points ? dice_.between(1, 3) : 0; count > 0; --count)
      insert(random_points(dice_, world_));
    if (dice_.percent(30)) insert(random_bystander(dice_, world_));
    // These rule out tiles in time.
    if (aim_ == Aim::tiles_in_a_step && dice_.percent(60))
      insert(dice_.percent(50) ? random_reduction(dice_, world_, true)
                               : random_loop(dice_, world_));
    if (dice_.percent(25)) {
      const auto first = parts_.begin() + dice_.between(0, std::ssize(parts_) - 1);
      *first = random_snapshot(dice_, world_, in_turn({first, parts_.end()}));
      parts_.erase(first + 1, parts_.end());
    }
  }

  /// Some parts go into Programs of their own, which may call each other.
  void record() {
    std::vector<SolverPart> parts = parts_;
    for (int chance = world_.at_once ? 0 : 25; dice_.percent(chance); chance = 35) {
      const auto first = parts.begin() + dice_.between(0, std::ssize(parts) - 1);
      const auto last = first + dice_.between(1, std::min<std::int64_t>(parts.end() - first, 2));
      const Program& callee = programs_.emplace_back(in_turn({first, last}), options_);
      const SolverPart call = [this, &callee] {
        callee.run(dice_.pick({0, 1, 1, 1, 1, 1, 2, 2, 5}));
      };
      *first = call;
      parts.erase(first + 1, last);
      if (dice_.percent(25)) parts.push_back(call);
    }
    body_dice_ = dice_;
    programs_.emplace_back(in_turn(parts), options_);
  }

  /// Gives up pins until the tile fits the device.
  void make_programs() {
    for (int attempt = 0;; ++attempt) {
      try {
        return record();
      } catch (const Error& error) {
        if (!mentions(error.what(), "pinned schedule")) throw;
        programs_.clear();
        if (attempt == 0) options_.group = {}, options_.rows = 0;
        if (attempt == 1) options_.vector_width = 0;
        if (attempt > 1) --options_.tile_depth;
      }
    }
  }

  /// No option pins these, so the trial runs the plans of such a tuning itself.
  void vary_tile() {
    const std::shared_ptr<ProgramPlans> plans = recorded(step()).plans();
    Tuning tuning = plans->choices();
    const bool is_direct =
        dice_.percent(25) &&
        state_of(world_.machine.device).target().architecture == Architecture::gpu;
    const bool is_repaired = plans->tiler().stencils().may_be_repaired && dice_.percent(80);
    if (!tuning.tile || !(is_direct || is_repaired)) return;
    tuning.tile->passes_inputs = is_direct ? 0 : 1;
    tuning.tile->repairs_points = is_repaired ? 1 : 0;
    tuned_ = plans->variant(tuning);
    if (is_direct) outcome_.traits.insert(Trait::direct_inputs);
    if (mentions(source(), "with its points")) outcome_.traits.insert(Trait::repaired_points);
  }

  void note_traits() {
    const auto note = [&](Trait trait, bool has) {
      if (has) outcome_.traits.insert(trait);
    };
    const std::shared_ptr<ProgramPlans> plans = recorded(step()).plans();
    const auto any_node = [&](auto holds) {
      return std::ranges::any_of(plans->graph()->nodes(), holds);
    };
    note(Trait::inlined_calls, !plans->inlined().empty());
    if (aim_ == Aim::time_tiles && plans->choices().tile) {
      note(Trait::time_tiles, mentions(step().source(pass()), "steps a pass"));
      note(Trait::tiled_items,
           any_node([](const GraphNode& node) { return node.items != nullptr; }));
      note(Trait::tiled_points, any_node([](const GraphNode& node) {
             return node.items != nullptr && node.items->handover;
           }));
      note(Trait::tiled_reduction,
           any_node([](const GraphNode& node) { return node.kind == GraphNode::Kind::reduce; }));
      note(Trait::tiled_parts, std::ranges::any_of(world_.extras, [](const ViewRef& each) {
             return each->grid->name.starts_with("part");
           }));
    }
    if (aim_ == Aim::tiles_in_a_step)
      note(Trait::tiles_in_a_step, mentions(step().source(1), "overlapping tiles"));
    if (any_node([](const GraphNode& node) { return node.copies > 0; }))
      note(mentions(step().source(), "shared0") ? Trait::stored_values : Trait::computed_again,
           true);
  }

  /// Other tests have the rest, and a build is dear.
  bool meets_its_aim() const {
    constexpr std::array wanted{Trait::time_tiles, Trait::tiles_in_a_step, Trait::stored_values,
                                Trait::computed_again};
    return outcome_.traits.contains(wanted[static_cast<std::size_t>(aim_)]);
  }

  /// Draws the recorded statements again.
  void run_at_once(int steps) {
    const Dice later = dice_;
    for (; steps > 0; --steps) {
      dice_ = body_dice_;
      in_turn(parts_)();
    }
    dice_ = later;
  }

  void run_both(const Program& program, int steps) {
    interpreter_.run(recorded(program), steps);
    runs_ += fmt::format(" {}run({})", &program == &step() ? "" : "callee.", steps);
    if (world_.at_once) return run_at_once(steps);
    if (!tuned_) return program.run(steps);
    const PreparedRun prepared{&tuned_steps_, tuned_, tuned_->route(steps)};
    DeviceState& device = *tuned_->device();
    prepared.route.prepare(device);
    const auto guard = device.lock();
    bool is_displaced = false;
    use_grids(device, tuned_->inventory().grids, [&] { prepared.run(is_displaced); });
  }

  void compare() {
    for (const ViewRef& each : world_.everything())
      outcome_.failure += differences(each, values_on_device(each), values_in(interpreter_, each));
    for (const Program& each : programs_) {
      const std::int64_t got = tuned_ ? tuned_steps_ : each.steps_run(),
                         expected = interpreter_.steps_run(recorded(each));
      if (got != expected && !world_.at_once)
        outcome_.failure += fmt::format("a Program has run {} steps, not {}\n", got, expected);
    }
  }

  /// Each of them is held back, or launched with those before it.
  void run_single_steps() {
    const auto launches_of_one = [&] {
      const std::int64_t before = statistics(world_.machine.device).launches;
      run_both(step(), 1);
      return statistics(world_.machine.device).launches - before;
    };
    const std::int64_t each = launches_of_one(), count = 2 * pass() + dice_.between(1, 2);
    const std::int64_t before = statistics(world_.machine.device).launches;
    for (std::int64_t k = 0; k < count; ++k) run_both(step(), 1);
    if (statistics(world_.machine.device).launches - before < each * count)
      outcome_.traits.insert(Trait::gathered_steps);
  }

  void run_and_compare() {
    for (const ViewRef& each : world_.everything())
      write_both(interpreter_, each, random_cells(dice_, stored_type(each), each->shape.cells()));
    // The library has filled the tables of points, whose weights other tests check.
    for (const Program& each : programs_) {
      for (const auto& [grid, written, is_private] : recorded(each).plans()->inventory().grids) {
        if (written || !grid->name.starts_with("point_")) continue;
        const Type word = integer_type(static_cast<int>(grid->cell_bytes), false);
        read_cells(whole_view(grid, word), interpreter_.cells(grid).data(), {});
      }
    }
    Interpreter before = interpreter_;
    // A callee's count need not be a multiple of its caller's.
    if (programs_.size() > 1 && dice_.percent(40)) run_both(programs_.front(), 1);
    for (int round = 0; round < 2 && outcome_.failure.empty(); ++round) {
      run_both(step(), aim_ == Aim::tiles_in_a_step ? 1 : pass() * dice_.pick({1, 2}));
      compare();
    }
    if (aim_ == Aim::time_tiles && !tuned_ && outcome_.failure.empty() && dice_.percent(35)) {
      run_single_steps();
      compare();
    }
    measure_variety(world_, before, interpreter_, outcome_);
  }

  std::string source() const {
    return tuned_ ? tuned_->route(pass()).executables().front()->source() : step().source(pass());
  }

  std::string report() const {
    return fmt::format(
        "HEDDLE_RANDOM_FIRST={} HEDDLE_RANDOM_COUNT=1 repeats this.\n"
        "{} schedules, vector_width {}, fma {}, tile_depth {}{};{}\n{}",
        seed_, world_.machine.schedules, options_.vector_width, options_.fma, options_.tile_depth,
        tuned_           ? ", varied tile"
        : world_.at_once ? ", at once"
                         : "",
        runs_, programs_.empty() ? "" : listing_of(recorded(step())) + outcome_.source);
  }

  std::uint64_t seed_;
  Aim aim_;
  Dice dice_;
  Dice body_dice_ = dice_;
  World world_;
  Options options_;
  std::vector<SolverPart> parts_;
  std::deque<Program> programs_;  // the last runs the others
  std::shared_ptr<ProgramPlans> tuned_;
  std::int64_t tuned_steps_ = 0;
  Interpreter interpreter_;
  std::string runs_;
  SolverOutcome outcome_;
};

}  // namespace

std::vector<Machine> machines_for(const Device& device, Aim aim) {
  std::vector<Machine> machines = machines_for(device);
  for (Machine& machine : machines) {
    machine.device = reopen(machine.device, [&](Target& target) {
      target.memory_time = aim == Aim::stored_values ? 1e-6 : 1e6;
      if (aim == Aim::stored_values) target.launch_time = 1e-6;
      if (aim == Aim::tiles_in_a_step) target.launch_time = 1e9;
    });
  }
  return machines;
}

SolverOutcome run_solver_trial(std::uint64_t seed, Aim aim, std::span<const Machine> machines,
                               bool verbose, std::optional<Trait> points_get) {
  return SolverTrial(seed, aim, machines).run(verbose, points_get);
}

}  // namespace heddle::oracle
