// One rank's work for a segment: fetch what it reads, run ordinary statements on its windows, and
// share the results. Every rank calls each public function together, under the device's lock.
#pragma once

#include <heddle/elements/options.hpp>

#include "runtime/distributed/checks.hpp"
#include "runtime/distributed/deep_halos.hpp"
#include "runtime/distributed/fetch.hpp"
#include "runtime/distributed/segments.hpp"

namespace heddle::detail {

class ProgramState;

class Task {
 public:
  Task(Segment statements, DeviceState& device);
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
  /// Instead of `build` and `run`, for statements that run now.
  void run_now();

  ProgramState& local_program() const { return *local_; }
  /// By this rank, for each run in which no halo but those of constant fields is fresh.
  std::int64_t bytes_sent(const Inventory& program) const;

 protected:
  /// For each grid of the inventory.
  virtual std::vector<Halo> halos() const { return std::vector<Halo>(inventory_.grids.size()); }
  /// Fills `fetches_`, and makes any windows of its own.
  virtual void plan_fetches() = 0;
  /// With `now`, that is the time of every read.
  virtual Segment local_statements(std::optional<std::uint64_t> now) const = 0;
  /// The cells at each end of an axis that may need a halo; 0 on all axes if any cell may.
  virtual Coordinates rim() const { return {}; }
  virtual bool can_stream_in_place() const { return false; }
  /// Whether all reads of the grid's old values have one shift, also those that nothing uses.
  virtual bool is_read_one_way(const Grid& /*grid*/) const { return false; }
  /// Runs work whose errors the other ranks must hear of.
  virtual void guard(Callback<void()> work) { ranks_.or_abort(work); }
  virtual void share_results() = 0;
  /// The assignments whose cells this rank counts in its own way.
  virtual std::vector<Share> shares() const { return {}; }

  Segment statements_;
  Inventory inventory_;
  DeviceState& device_;
  Ranks& ranks_;
  std::vector<Fetch> fetches_;

 private:
  std::vector<WindowRef> windows() const;
  void agree_on_in_place(Options options, const std::string& name);
  void make_local_program(const Options& options, const std::string& name);
  bool is_streamed(const Grid& grid) const;
  /// Returns what completes them, unless that is done.
  std::function<void()> start_fetches(bool is_displaced);
  /// Runs the work that launches this rank's kernels, and shares the results.
  void compute(Callback<void()> work);

  std::vector<WindowRef> built_for_;
  Restatement restatement_;  // made when a kernel with checks first needs it
  std::shared_ptr<ProgramState> local_;
  std::vector<std::int64_t> streamed_;  // places in the inventory
};

/// For whole-field statements, which each rank runs on its own cells. With `may_sweep_halos` it
/// also computes halo cells where that makes a simpler kernel, and throws them away.
std::unique_ptr<Task> make_sweep_task(Segment statements, DeviceState& device,
                                      bool may_sweep_halos);
/// For several steps of a whole Program between exchanges.
std::unique_ptr<Task> make_deep_task(Segment statements, DeviceState& device,
                                     const DeepHalos& halos);
/// For a `for_each`, whose subscripts may lead anywhere: rank 0 runs it on whole fields.
std::unique_ptr<Task> make_item_task(Segment statements, DeviceState& device);

}  // namespace heddle::detail
