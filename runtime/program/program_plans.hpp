// The ways to run one Program: a sweep for each step, tiles of several steps, or in place. Each is
// planned when a run first needs it. One thread at a time may ask for a route.
#pragma once

#include <map>

#include "generator/passes.hpp"
#include "generator/schedule/tiler.hpp"
#include "generator/transform/inline_calls.hpp"
#include "runtime/program/executable.hpp"

namespace heddle::detail {

/// What the tuner has found best, among all that the options leave open.
struct Tuning {
  int vector_width = 0;
  std::array<int, 2> group{};
  int march = 0;
  bool in_place = false;
  std::optional<TileShape> tile = {};
  bool tiles_runs = true;  // within a step

  bool operator==(const Tuning&) const = default;
};

/// The plans of one run.
struct Route {
  struct Leg {
    Executable* executable = nullptr;
    std::int64_t repeats = 0;
  };

  std::vector<Executable*> executables() const;
  void prepare(DeviceState& device) const;

  std::array<Leg, 3> legs{};
  /// Instead of the legs: the steps take turns between the first two.
  Executable* scatter = nullptr;
  Executable* gather = nullptr;
  Executable* restore_order = nullptr;
  std::int64_t steps = 0;
};

class ProgramPlans {
 public:
  /// Throws if the graph, or the options, are beyond the device.
  ProgramPlans(PlanRequest request, std::shared_ptr<DeviceState> device,
               const std::optional<Tuning>& tuning = {}, const std::optional<Target>& target = {});
  ProgramPlans(const ProgramPlans&) = delete;
  ProgramPlans& operator=(const ProgramPlans&) = delete;

  /// The same Program under another tuning, or with its kernels analysed.
  std::shared_ptr<ProgramPlans> variant(const std::optional<Tuning>& tuning,
                                        bool wants_analysis = false) const;
  /// The same with smaller groups. Throws the error if that has been tried.
  std::shared_ptr<ProgramPlans> fitted_to(const GroupTooLarge& error) const;

  /// The same with more room for registers, if a kernel of the built route spills much, or without
  /// scratch, if the device lacks the room. Otherwise null.
  std::shared_ptr<ProgramPlans> lightened_for(const Route& route);

  /// With the Programs that it calls inlined, where they can be; and as it was asked for.
  const StepGraphRef& graph() const { return inlined_.graph; }
  const StepGraphRef& graph_with_calls() const { return request_.graph; }
  const std::vector<InlinedProgram>& inlined() const { return inlined_.programs; }
  /// Whether the statement is a call that has not been inlined.
  bool calls_at(int statement) const;
  const Inventory& inventory() const { return graph()->inventory(); }
  /// Null if there is no statement.
  const std::shared_ptr<DeviceState>& device() const { return device_; }
  const Options& options() const { return request_.options; }
  const std::optional<Tuning>& tuning() const { return tuning_; }
  const Executable& sweeps() const { return *sweeps_; }
  const Tiler& tiler();

  Route route(std::int64_t steps);
  /// The plans of the steps that another follows in the same run: these, unless that spares stores.
  /// Long runs spend their time there, so those are what a tuning is of.
  ProgramPlans& inner();
  /// The steps in a pass, once short runs have come to so many steps in a row.
  std::int64_t steps_worth_gathering(std::int64_t steps);
  /// What it does on a long run, as a tuning would say it.
  Tuning choices();
  bool can_stream_in_place();
  bool streams_in_place();

  /// Belongs inside `use_grids`. `is_displaced` is how the fields that stream in place lie, before
  /// and after.
  void run(const Route& route, RunClock& clock, bool& is_displaced, Callback<void(int)> call,
           HaloWait* halos = nullptr) const;
  void restore_order(bool& is_displaced) const;
  const std::vector<int>& streamed() const { return scatter_->plan().streamed; }

 private:
  PlanRequest sweep_request(InPlacePhase in_place_phase) const;
  std::unique_ptr<Executable> executable_of(Plan plan) const;
  std::unique_ptr<Executable> in_place_executable(InPlacePhase phase, const char* note) const;
  bool wants_in_place();
  /// As many of the steps as the main tile takes, if it is worth building for them.
  Route::Leg tiled_leg(std::int64_t steps);
  std::unique_ptr<Executable> tiled_executable(std::vector<TiledSpan> tiles) const;
  bool has_room_for(const Executable& executable) const;
  bool lacks_room_for_scratch(const Route& route) const;
  /// Null if the device lacks the room.
  Executable* tiles_of(const TileShape& shape, int steps);
  /// One step, with its runs of kernels in tiles.
  Executable* one_step();
  const std::optional<TileShape>& main_tile();
  Route own_route(std::int64_t steps);
  Route::Leg last_leg(std::int64_t steps);
  bool has_fixed_tiles() { return tiler().depends_on_order() && main_tile(); }
  std::string why_not_tiled();

  std::shared_ptr<DeviceState> device_;
  Target target_;
  PlanRequest request_;
  Inlined inlined_;
  std::optional<Tuning> tuning_;

  std::unique_ptr<Executable> sweeps_;
  std::optional<std::unique_ptr<ProgramPlans>> inner_;
  std::optional<Tiler> tiler_;
  std::optional<std::optional<TileShape>> main_tile_;
  std::map<std::int64_t, std::optional<TileShape>> rest_tiles_;  // by their steps
  std::map<std::pair<TileShape, int>, std::unique_ptr<Executable>> tiles_;
  std::optional<std::unique_ptr<Executable>> tiled_step_;
  bool has_settled_ = false;  // on kernels whose order of reduction must now stay
  std::optional<bool> streams_in_place_;
  std::unique_ptr<Executable> scatter_, gather_, restore_order_;
};

}  // namespace heddle::detail
