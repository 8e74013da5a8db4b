#include "runtime/program/program_plans.hpp"

#include <algorithm>
#include <numeric>

namespace heddle::detail {
namespace {

/// Fewer or smaller fields than this gain more from tiles, or from one plain kernel, than a copy
/// costs.
constexpr std::size_t min_streamed_fields = 4;
constexpr std::int64_t min_streamed_bytes = std::int64_t{16} << 20;
/// On small fields, a shorter run than this does not repay building a tile.
constexpr std::int64_t min_small_run = 32;

std::int64_t sum_of(const std::vector<std::int64_t>& bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), std::int64_t{0});
}

std::int64_t launches_of(const Plan& plan) {
  return std::ranges::count_if(
      plan.steps, [](const Step& step) { return std::holds_alternative<LaunchStep>(step); });
}

}  // namespace

std::vector<Executable*> Route::executables() const {
  std::vector<Executable*> all{legs[0].executable, legs[1].executable, scatter, gather,
                               restore_order};
  std::erase(all, nullptr);
  return all;
}

void Route::prepare(DeviceState& device) const {
  for (Executable* each :
       {legs[0].executable, legs[1].executable, scatter, gather, restore_order}) {
    if (each != nullptr) each->prepare(device);
  }
}

ProgramPlans::ProgramPlans(PlanRequest request, std::shared_ptr<DeviceState> device,
                           const std::optional<Tuning>& tuning, std::int64_t kernel_group_size)
    : device_(std::move(device)),
      target_(device_ ? device_->target() : Target{}),
      request_(std::move(request)),
      tuning_(tuning) {
  target_.kernel_group_size = kernel_group_size;
  Plan plan = make_plan(sweep_request(InPlacePhase::off), target_);
  if (request_.wants_analysis) {
    sweeps_ = executable_of(plan);
    if (std::string note = why_not_tiled(); !note.empty()) plan.notes.push_back(std::move(note));
  }
  sweeps_ = executable_of(std::move(plan));
  // What is pinned, or stored, is checked at once.
  if (options().tile_depth > 1 || (tuning_ && tuning_->tile)) tiles_of(main_tile());
}

std::shared_ptr<ProgramPlans> ProgramPlans::variant(const std::optional<Tuning>& tuning,
                                                    bool wants_analysis) const {
  PlanRequest request = request_;
  request.wants_analysis = request.wants_analysis || wants_analysis;
  return std::make_shared<ProgramPlans>(request, device_, tuning, target_.kernel_group_size);
}

std::shared_ptr<ProgramPlans> ProgramPlans::fitted_to(const GroupTooLarge& error) const {
  if (error.limit >= target_.kernel_group_size) throw error;
  return std::make_shared<ProgramPlans>(request_, device_, tuning_, error.limit);
}

PlanRequest ProgramPlans::sweep_request(InPlacePhase in_place_phase) const {
  PlanRequest request = request_;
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

const Tiler& ProgramPlans::tiler() {
  if (!tiler_) tiler_.emplace(*graph(), context_of(request_, target_), sweeps_->plan());
  return *tiler_;
}

std::string ProgramPlans::why_not_tiled() {
  if (!tiler().obstacle().empty()) return "Not tiled in time: " + tiler().obstacle() + '.';
  if (options().tile_depth == 1) return "Not tiled in time: Options::tile_depth is 1.";
  if (main_tile()) return "";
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

const std::optional<TileShape>& ProgramPlans::main_tile() {
  if (!main_tile_)
    main_tile_ = !tiler().obstacle().empty() ? std::nullopt
                 : tuning_                   ? tuning_->tile
                                             : tiler().choose();
  return *main_tile_;
}

Executable* ProgramPlans::tiles_of(const std::optional<TileShape>& shape) {
  if (!shape) return nullptr;
  std::unique_ptr<Executable>& tiles = tiles_[*shape];
  if (!tiles) tiles = executable_of(make_tile_plan(request_, target_, *shape));
  // Sweeps may need fewer second buffers.
  return device_->has_room_for(sum_of(tiles->plan().spare_bytes)) ? tiles.get() : nullptr;
}

Executable* ProgramPlans::tiles_for_rest(std::int64_t steps) {
  if (steps == 0 || (tuning_ && !tuning_->tile) || steps > Tiler::depths.back()) return nullptr;
  const auto [entry, is_new] = rest_tiles_.try_emplace(steps);
  // One step gains only if it is several sweeps.
  if (is_new && (steps > 1 || launches_of(sweeps_->plan()) > 1))
    entry->second = tiler().choose(static_cast<int>(steps));
  return tiles_of(entry->second);
}

Route::Leg ProgramPlans::tiled_leg(std::int64_t steps) {
  const bool is_chosen = options().tile_depth > 1 || tuning_;
  if (steps == 1 || !(is_chosen || steps >= min_small_run || !tiler().saves_little())) return {};
  const std::optional<TileShape>& shape = main_tile();
  if (!shape || steps < shape->depth) return {};
  Executable* tiles = tiles_of(shape);
  return {tiles, tiles != nullptr ? steps / shape->depth : 0};
}

Route ProgramPlans::route(std::int64_t steps) {
  if (!device_ || steps == 0) return {.steps = steps};
  if (streams_in_place()) return {{}, scatter_.get(), gather_.get(), restore_order_.get(), steps};
  Route route{.legs = {tiled_leg(steps)}, .steps = steps};
  if (const auto [tiles, repeats] = route.legs[0]; tiles != nullptr)
    steps -= repeats * tiles->plan().depth;
  if (Executable* tiles = tiles_for_rest(steps)) {
    route.legs[1] = {tiles, 1};
  } else if (steps > 0) {
    route.legs[1] = {sweeps_.get(), steps};
  }
  return route;
}

Tuning ProgramPlans::choices() {
  const Options sweeps = sweep_request(InPlacePhase::off).options;
  const bool in_place = streams_in_place();
  return {sweeps.vector_width, sweeps.group, sweeps.march, in_place,
          in_place ? std::nullopt : main_tile()};
}

void ProgramPlans::run(const Route& route, std::int64_t& step_index, bool& is_displaced,
                       Callback<void(int)> call, HaloWait* halos) const {
  for (const auto& [executable, repeats] : route.legs) {
    if (executable != nullptr)
      executable->run(*device_, inventory(), repeats, step_index, call, halos);
  }
  for (std::int64_t step = 0; route.scatter != nullptr && step < route.steps; ++step) {
    (is_displaced ? route.gather : route.scatter)
        ->run(*device_, inventory(), 1, step_index, call, halos);
    is_displaced = !is_displaced;
  }
}

void ProgramPlans::restore_order(bool& is_displaced) const {
  std::int64_t step_index = 0;
  if (is_displaced) restore_order_->run(*device_, inventory(), 1, step_index, [](int) {});
  is_displaced = false;
}

}  // namespace heddle::detail
