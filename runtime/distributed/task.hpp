// One rank's work for a segment: fetch what it reads, run an ordinary graph on its windows, and
// share the results. Every rank calls each public function together, under the device's lock.
#pragma once

#include <heddle/elements/options.hpp>

#include "generator/context.hpp"
#include "runtime/distributed/deep_halos.hpp"
#include "runtime/distributed/fetch.hpp"
#include "runtime/program/executable.hpp"

namespace heddle::detail {

class ProgramState;

class Task {
 public:
  Task(StepGraphRef segment, DeviceState& device);
  virtual ~Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  /// Widens the halos that it needs, and returns whether it has changed a window.
  bool fit();
  /// Whether it has been built for the windows that the grids have now.
  bool is_built() const;
  void build(const Options& options, const std::string& name);
  void discard_build() { local_.reset(); }
  void run(std::int64_t step_index, std::int64_t steps);
  /// Instead of `build` and `run`, for statements that run now and have this key.
  void run_now(std::string key);

  ProgramState& local_program() const { return *local_; }
  /// By this rank, for each run in which no halo but those of constant fields is fresh.
  std::int64_t bytes_sent(const Inventory& program) const;
  /// Lines for `report()`, on what needs more than halos.
  virtual std::string notes(const Inventory& /*program*/) const { return ""; }
  /// With what shapes its kernels, if neither the statements' key nor the windows show that.
  template <class... Figures>
  void extend_key(const Figures&... figures) {
    (key_suffix_.append(reinterpret_cast<const char*>(&figures), sizeof figures), ...);
  }

 protected:
  /// For each grid of the inventory.
  virtual std::vector<Halo> halos() const { return std::vector<Halo>(inventory_.grids.size()); }
  /// Fills `fetches_`, and makes any windows of its own.
  virtual void plan_fetches() = 0;
  /// This rank's nodes, on its windows.
  virtual StepGraphRef local_graph() const = 0;
  /// The cells at each end of an axis that may need a halo; 0 on all axes if any cell may.
  virtual Coordinates rim() const { return {}; }
  /// Whether the cells within the rim are also within it in every field that is written.
  virtual bool writes_along_axes() const { return false; }
  virtual WantedCells wanted_cells() const { return {}; }
  virtual bool can_stream_in_place() const { return false; }
  /// Runs work whose errors the other ranks must hear of.
  virtual void guard(Callback<void()> work) { ranks_.or_abort(work); }
  virtual void share_results() = 0;
  /// While planning: `return_cells` is to send each rank's box of the window to its owners.
  void plan_return(const GridRef& grid, const WindowRef& window, const Boxes& boxes);
  void return_cells();

  StepGraphRef graph_;
  const Inventory& inventory_;
  DeviceState& device_;
  Ranks& ranks_;
  std::vector<Fetch> fetches_;

 private:
  std::vector<WindowRef> windows() const;
  void agree_on_in_place(Options options, const std::string& name);
  void make_local_program(const Options& options, const std::string& name);
  bool is_streamed(const Grid& grid) const;
  /// Returns what completes them, unless that is done.
  HaloWait start_fetches(bool is_displaced);
  /// Runs the work that launches this rank's kernels, and shares the results.
  void compute(Callback<void()> work);

  std::vector<Fetch> returns_;
  std::int64_t bytes_returned_ = 0;
  std::string key_suffix_;
  std::vector<WindowRef> built_for_;
  std::shared_ptr<ProgramState> local_;
  std::vector<std::int64_t> streamed_;  // places in the inventory
};

/// For whole-field statements, which each rank runs on its own cells. With `may_sweep_halos` it
/// also computes halo cells where that makes a simpler kernel, and throws them away. With `deep`,
/// it takes several steps of a whole Program between exchanges.
std::unique_ptr<Task> make_sweep_task(StepGraphRef segment, DeviceState& device,
                                      bool may_sweep_halos, std::optional<DeepHalos> deep = {});
/// For a `for_each` of `program`: one that runs the items, and one to combine each tally.
std::vector<std::unique_ptr<Task>> make_item_tasks(const StepGraphRef& segment, DeviceState& device,
                                                   const Inventory& program, bool is_checked);
/// For one over a list of cells, of which each rank takes its own.
std::unique_ptr<Task> make_listed_task(StepGraphRef segment, DeviceState& device);

}  // namespace heddle::detail
