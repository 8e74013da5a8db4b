// The ways to run one Program: a sweep for each step, tiles of several steps, or in place. Each is
// planned when a run first needs it. One thread at a time may ask for a route.
#pragma once

#include <map>

#include "generator/passes.hpp"
#include "generator/schedule/tiler.hpp"
#include "runtime/program/executable.hpp"

namespace heddle::detail {

/// What the tuner has found best, among all that the options leave open.
struct Tuning {
  int vector_width = 0;
  std::array<int, 2> group{};
  int march = 0;
  bool in_place = false;
  std::optional<TileShape> tile = {};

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

  std::array<Leg, 2> legs{};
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
               const std::optional<Tuning>& tuning = {},
               std::int64_t kernel_group_size = Target{}.kernel_group_size);
  ProgramPlans(const ProgramPlans&) = delete;
  ProgramPlans& operator=(const ProgramPlans&) = delete;

  /// The same Program under another tuning, or with its kernels analysed.
  std::shared_ptr<ProgramPlans> variant(const std::optional<Tuning>& tuning,
                                        bool wants_analysis = false) const;
  /// The same with smaller groups. Throws the error if that has been tried.
  std::shared_ptr<ProgramPlans> fitted_to(const GroupTooLarge& error) const;

  const StepGraphRef& graph() const { return request_.graph; }
  const Inventory& inventory() const { return graph()->inventory(); }
  /// Null if there is no statement.
  const std::shared_ptr<DeviceState>& device() const { return device_; }
  const Options& options() const { return request_.options; }
  const std::optional<Tuning>& tuning() const { return tuning_; }
  const Executable& sweeps() const { return *sweeps_; }
  const Tiler& tiler();

  Route route(std::int64_t steps);
  /// What it does on a long run, as a tuning would say it.
  Tuning choices();
  bool can_stream_in_place();
  bool streams_in_place();

  /// Belongs inside `use_grids`. `is_displaced` is how the fields that stream in place lie, before
  /// and after.
  void run(const Route& route, std::int64_t& step_index, bool& is_displaced,
           Callback<void(int)> call, HaloWait* halos = nullptr) const;
  void restore_order(bool& is_displaced) const;
  const std::vector<int>& streamed() const { return scatter_->plan().streamed; }

 private:
  PlanRequest sweep_request(InPlacePhase in_place_phase) const;
  std::unique_ptr<Executable> executable_of(Plan plan) const;
  std::unique_ptr<Executable> in_place_executable(InPlacePhase phase, const char* note) const;
  bool wants_in_place();
  /// As many of the steps as the main tile takes, if it is worth building for them.
  Route::Leg tiled_leg(std::int64_t steps);
  Executable* tiles_of(const std::optional<TileShape>& shape);
  const std::optional<TileShape>& main_tile();
  Executable* tiles_for_rest(std::int64_t steps);
  std::string why_not_tiled();

  std::shared_ptr<DeviceState> device_;
  Target target_;
  PlanRequest request_;
  std::optional<Tuning> tuning_;

  std::unique_ptr<Executable> sweeps_;
  std::optional<Tiler> tiler_;
  std::optional<std::optional<TileShape>> main_tile_;
  std::map<std::int64_t, std::optional<TileShape>> rest_tiles_;  // by their steps
  std::map<TileShape, std::unique_ptr<Executable>> tiles_;
  std::optional<bool> streams_in_place_;
  std::unique_ptr<Executable> scatter_, gather_, restore_order_;
};

}  // namespace heddle::detail
