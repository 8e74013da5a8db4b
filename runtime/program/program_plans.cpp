#include "runtime/program/program_plans.hpp"

#include <algorithm>
#include <numeric>
#include "generator/transform/passing_values.hpp"

namespace heddle::detail {
namespace {

/// Fewer or smaller fields than this gain more from tiles, or from one plain kernel, than a copy
/// costs.
constexpr std::size_t min_streamed_fields = 4;
constexpr std::int64_t min_streamed_bytes = std::int64_t{16} << 20;
/// On small fields, a shorter run than this does not repay building a tile.
constexpr std::int64_t min_small_run = 32;
/// A Program is planned at most three times for its registers.
constexpr double register_margin_step = 1.15, max_register_margin = 1.3;
/// The same for kernels that leave out the stores which only a run's last step needs.
constexpr std::int64_t min_lean_run = 4, steps_of_a_lean_pass = 16;

std::int64_t sum_of(const std::vector<std::int64_t>& bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), std::int64_t{0});
}

}  // namespace

std::vector<Executable*> Route::executables() const {
  std::vector<Executable*> all{
      legs[0].executable, legs[1].executable, legs[2].executable, scatter, gather, restore_order};
  std::erase(all, nullptr);
  return all;
}

void Route::prepare(DeviceState& device) const {
  for (Executable* each : {legs[0].executable, legs[1].executable, legs[2].executable, scatter,
                           gather, restore_order}) {
    if (each != nullptr) each->prepare(device);
  }
}

ProgramPlans::ProgramPlans(PlanRequest request, std::shared_ptr<DeviceState> device,
                           const std::optional<Tuning>& tuning, const std::optional<Target>& target)
    : device_(std::move(device)),
      target_(target.value_or(device_ ? device_->target() : Target{})),
      request_(std::move(request)),
      inlined_(with_calls_inlined(request_.graph)),
      tuning_(tuning) {
  Plan plan = make_plan(sweep_request(InPlacePhase::off), target_);
  if (request_.wants_analysis) {
    sweeps_ = executable_of(plan);
    if (std::string note = why_not_tiled(); !note.empty()) plan.notes.push_back(std::move(note));
  }
  sweeps_ = executable_of(std::move(plan));
  // What is pinned, or stored, is checked at once.
  if (options().tile_depth > 1 || (tuning_ && tuning_->tile)) {
    if (const std::optional<TileShape>& shape = main_tile()) tiles_of(*shape, shape->depth);
  }
}

std::shared_ptr<ProgramPlans> ProgramPlans::variant(const std::optional<Tuning>& tuning,
                                                    bool wants_analysis) const {
  PlanRequest request = request_;
  request.wants_analysis = request.wants_analysis || wants_analysis;
  return std::make_shared<ProgramPlans>(request, device_, tuning, target_);
}

std::shared_ptr<ProgramPlans> ProgramPlans::fitted_to(const GroupTooLarge& error) const {
  if (error.limit >= target_.kernel_group_size) throw error;
  Target target = target_;
  target.kernel_group_size = error.limit;
  return std::make_shared<ProgramPlans>(request_, device_, tuning_, target);
}

bool ProgramPlans::lacks_room_for_scratch(const Route& route) const {
  return target_.has_room_for_scratch && !graph()->scratch().empty() &&
         std::ranges::any_of(route.executables(),
                             [&](const Executable* each) { return !has_room_for(*each); });
}

std::shared_ptr<ProgramPlans> ProgramPlans::lightened_for(const Route& route) {
  if (lacks_room_for_scratch(route)) {
    Target target = target_;
    target.has_room_for_scratch = false;
    return std::make_shared<ProgramPlans>(request_, device_, tuning_, target);
  }
  if (has_settled_) return nullptr;
  std::vector<Executable*> built = route.executables();
  const bool is_free = !tuning_ && options().vector_width == 0 && device_->may_tune() &&
                       target_.architecture == Architecture::gpu &&
                       target_.register_margin < max_register_margin;
  if (const std::optional<TileShape> shape =
          is_free && has_fixed_tiles() ? main_tile() : std::nullopt) {
    built = {tiles_of(*shape, shape->depth)};
    built.front()->prepare(*device_);
  }
  if (!is_free || std::ranges::none_of(built, &Executable::spills_much)) {
    has_settled_ = !is_free || reduces_in_order(*graph());
    return nullptr;
  }
  Target target = target_;
  target.register_margin *= register_margin_step;
  return std::make_shared<ProgramPlans>(request_, device_, tuning_, target);
}

PlanRequest ProgramPlans::sweep_request(InPlacePhase in_place_phase) const {
  PlanRequest request = request_;
  request.graph = graph();
  request.in_place_phase = in_place_phase;
  if (tuning_) {
    request.options.vector_width = tuning_->vector_width;
    request.options.group = tuning_->group;
    request.options.march = tuning_->march;
  }
  return request;
}

std::unique_ptr<Executable> ProgramPlans::executable_of(Plan plan) const {
  // A tuner builds many on purpose.
  const bool is_asked_for = !tuning_ && graph()->size() > 0;
  return std::make_unique<Executable>(
      std::move(plan), request_.name,
      is_asked_for ? std::optional(graph()->nodes().front().where) : std::nullopt);
}

bool ProgramPlans::calls_at(int statement) const {
  return inlined().empty() || std::ranges::any_of(graph()->nodes(), [&](const GraphNode& node) {
           return node.body && node.statement == statement;
         });
}

const Tiler& ProgramPlans::tiler() {
  if (!tiler_) tiler_.emplace(*graph(), context_of(request_, target_), sweeps_->plan());
  return *tiler_;
}

std::string ProgramPlans::why_not_tiled() {
  if (!tiler().obstacle().empty()) return "Not tiled in time: " + tiler().obstacle() + '.';
  if (options().tile_depth == 1) return "Not tiled in time: Options::tile_depth is 1.";
  if (inner().main_tile()) return "";
  return tuning_ ? "Not tiled in time: the tuner found sweeps faster."
                 : "Not tiled in time: the fields fit the cache, or a tile's halo costs more than "
                   "it saves.";
}

std::unique_ptr<Executable> ProgramPlans::in_place_executable(InPlacePhase phase,
                                                              const char* note) const {
  Plan plan = make_plan(sweep_request(phase), target_);
  plan.notes.push_back(std::string("Streams in place: ") + note);
  return executable_of(std::move(plan));
}

bool ProgramPlans::can_stream_in_place() {
  if (sweeps_->plan().spare_bytes.size() < 2 || target_.architecture > Architecture::cpu ||
      options().checked)
    return false;
  if (!scatter_) scatter_ = in_place_executable(InPlacePhase::scatter, "the first of two steps.");
  return !streamed().empty();
}

bool ProgramPlans::wants_in_place() {
  if (const std::optional<bool> wish = tuning_ ? tuning_->in_place : options().in_place)
    return *wish && can_stream_in_place();
  return options().tile_depth <= 1 && sum_of(sweeps_->plan().spare_bytes) >= min_streamed_bytes &&
         can_stream_in_place() && streamed().size() >= min_streamed_fields;
}

bool ProgramPlans::streams_in_place() {
  if (streams_in_place_) return *streams_in_place_;
  const bool does = wants_in_place();
  if (does) {
    gather_ = in_place_executable(InPlacePhase::gather, "the second of two steps.");
    restore_order_ = in_place_executable(
        InPlacePhase::restore_order,
        "puts the fields in order, if they are used after an odd number of steps.");
  }
  return *(streams_in_place_ = does);
}

std::unique_ptr<Executable> ProgramPlans::tiled_executable(std::vector<TiledSpan> tiles) const {
  PlanRequest request = sweep_request(InPlacePhase::off);
  request.tiles = std::move(tiles);
  // The tiles were chosen under the user's options.
  request.options.vector_width = options().vector_width;
  Plan plan = make_plan(request, target_);
  if (!request.tiles.front().span.repeats) plan.notes = sweeps_->plan().notes;
  return executable_of(std::move(plan));
}

/// Sweeps may need fewer second buffers.
bool ProgramPlans::has_room_for(const Executable& executable) const {
  return device_->has_room_for(sum_of(executable.plan().spare_bytes));
}

const std::optional<TileShape>& ProgramPlans::main_tile() {
  if (main_tile_) return *main_tile_;
  std::optional<TileShape> shape;
  if (tiler().obstacle().empty()) shape = tuning_ ? tuning_->tile : tiler().choose();
  if (shape && tiler().depends_on_order() && tiles_of(*shape, shape->depth) == nullptr)
    shape.reset();
  return main_tile_.emplace(shape);
}

Executable* ProgramPlans::tiles_of(const TileShape& shape, int steps) {
  std::unique_ptr<Executable>& tiles = tiles_[{shape, steps}];
  if (!tiles) tiles = tiled_executable({tiler().steps_in(shape, steps)});
  const bool is_settled = main_tile_ && tiler().depends_on_order();
  return is_settled || has_room_for(*tiles) ? tiles.get() : nullptr;
}

/// It is chosen once, since a reduction's order may depend on it.
Executable* ProgramPlans::one_step() {
  if (!tiled_step_) {
    std::unique_ptr<Executable> tiled;
    if ((!tuning_ || tuning_->tiles_runs) && !tiler().runs().spans.empty())
      tiled = tiled_executable(tiler().runs().spans);
    tiled_step_ = tiled && has_room_for(*tiled) ? std::move(tiled) : nullptr;
  }
  return *tiled_step_ ? tiled_step_->get() : sweeps_.get();
}

Route::Leg ProgramPlans::last_leg(std::int64_t steps) {
  if (steps == 0) return {};
  if (has_fixed_tiles()) {
    const int depth = tiler().saves_little() ? 1 : static_cast<int>(steps);
    return {tiles_of(main_tile().value_or(TileShape{}), depth), steps / depth};
  }
  if (steps > 1 && steps <= Tiler::depths.back() && !tiler().depends_on_order() &&
      (!tuning_ || tuning_->tile)) {
    const auto [entry, is_new] = rest_tiles_.try_emplace(steps);
    std::optional<TileShape>& shape = entry->second;
    if (is_new) shape = tiler().choose(static_cast<int>(steps));
    if (Executable* tiles = shape ? tiles_of(*shape, shape->depth) : nullptr) return {tiles, 1};
  }
  return {one_step(), steps};
}

Route::Leg ProgramPlans::tiled_leg(std::int64_t steps) {
  const bool is_chosen = options().tile_depth > 1 || tuning_ || has_fixed_tiles();
  if (steps == 1 || !(is_chosen || steps >= min_small_run || !tiler().saves_little())) return {};
  const std::optional<TileShape>& shape = main_tile();
  if (!shape || steps < shape->depth) return {};
  Executable* tiles = tiles_of(*shape, shape->depth);
  return {tiles, tiles != nullptr ? steps / shape->depth : 0};
}

ProgramPlans& ProgramPlans::inner() {
  if (!inner_) {
    const bool may_gain = device_ && options().tile_depth == 0 && !options().checked &&
                          !request_.is_share && !tiler().saves_little() && !streams_in_place();
    PlanRequest request = request_;
    request.graph = may_gain ? with_passing_values_private(*graph()) : nullptr;
    request.options.in_place = false;
    inner_ = request.graph ? std::make_unique<ProgramPlans>(request, device_, tuning_, target_)
                           : nullptr;
  }
  return *inner_ ? **inner_ : *this;
}

Route ProgramPlans::route(std::int64_t steps) {
  if (!device_ || steps == 0) return {.steps = steps};
  if (streams_in_place()) return {{}, scatter_.get(), gather_.get(), restore_order_.get(), steps};
  if (steps == 1 || &inner() == this) return own_route(steps);
  if (steps < min_lean_run) return {.legs = {{{one_step(), steps}}}, .steps = steps};
  Route route = inner().own_route(steps - 1);
  route.legs[2] = {one_step(), 1};
  route.steps = steps;
  return route;
}

Route ProgramPlans::own_route(std::int64_t steps) {
  const Route::Leg tiled = tiled_leg(steps);
  const std::int64_t done =
      tiled.executable != nullptr ? tiled.repeats * tiled.executable->plan().depth : 0;
  return {.legs = {tiled, last_leg(steps - done)}, .steps = steps};
}

std::int64_t ProgramPlans::steps_worth_gathering(std::int64_t steps) {
  if (!device_ || streams_in_place() || !inventory().numbers.empty()) return 1;
  const std::int64_t least =
      tiler().saves_little() && options().tile_depth == 0 ? min_small_run : 2;
  if (steps >= min_lean_run && &inner() != this) {
    const std::optional<TileShape>& tile = inner().main_tile();
    return round_up(steps_of_a_lean_pass, tile ? tile->depth : 1) + 1;
  }
  const std::optional<TileShape> shape = steps >= least ? main_tile() : std::nullopt;
  return shape ? round_up(least, shape->depth) : 1;
}

Tuning ProgramPlans::choices() {
  const Options sweeps = sweep_request(InPlacePhase::off).options;
  const bool in_place = streams_in_place();
  return {sweeps.vector_width,
          sweeps.group,
          sweeps.march,
          in_place,
          in_place ? std::nullopt : inner().main_tile(),
          !tuning_ || tuning_->tiles_runs};
}

void ProgramPlans::run(const Route& route, RunClock& clock, bool& is_displaced,
                       Callback<void(int)> call, HaloWait* halos) const {
  for (const auto& [executable, repeats] : route.legs) {
    if (executable != nullptr) executable->run(*device_, inventory(), repeats, clock, call, halos);
  }
  for (std::int64_t step = 0; route.scatter != nullptr && step < route.steps; ++step) {
    (is_displaced ? route.gather : route.scatter)
        ->run(*device_, inventory(), 1, clock, call, halos);
    is_displaced = !is_displaced;
  }
}

void ProgramPlans::restore_order(bool& is_displaced) const {
  RunClock clock;
  if (is_displaced) restore_order_->run(*device_, inventory(), 1, clock, [](int) {});
  is_displaced = false;
}

}  // namespace heddle::detail
