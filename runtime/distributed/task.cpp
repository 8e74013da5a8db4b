#include "runtime/distributed/task.hpp"

#include "runtime/distributed/hooks.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/program/program_state.hpp"
#include "runtime/program/submit.hpp"

namespace heddle::detail {
namespace {

/// Whether all reads of what the grid holds at the start have one shift.
bool is_read_one_way(const StepGraph& graph, std::int64_t place) {
  const Placement* first = nullptr;
  for (const GraphNode& node : graph.nodes()) {
    for (const TermId edge : node.reads) {
      const Access& read = graph.edge(edge);
      if (read.version != place) continue;
      if (first == nullptr) first = &read.placement;
      if (read.placement != *first) return false;
    }
  }
  return true;
}

}  // namespace

Task::Task(StepGraphRef segment, DeviceState& device)
    : graph_(std::move(segment)),
      inventory_(graph_->inventory()),
      device_(device),
      ranks_(*device.ranks) {}

std::vector<WindowRef> Task::windows() const {
  std::vector<WindowRef> all;
  all.reserve(inventory_.grids.size());
  for (const auto& entry : inventory_.grids) {
    all.push_back(is_distributed(*entry.grid) ? distribution_of(*entry.grid).window : nullptr);
  }
  return all;
}

bool Task::fit() {
  const std::vector<WindowRef> before = windows();
  const std::vector<Halo> wanted = halos();
  for (std::size_t place = 0; place < wanted.size(); ++place) {
    if (before[place]) window_of(*inventory_.grids[place].grid, wanted[place]);
  }
  return windows() != before;
}

bool Task::is_built() const { return local_ && built_for_ == windows(); }

void Task::make_local_program(const Options& options, const std::string& name) {
  local_ = std::make_shared<ProgramState>(local_graph(), options, name, rim(), wanted_cells());
}

/// It changes what the ranks exchange, so all do it alike or none does.
void Task::agree_on_in_place(Options options, const std::string& name) {
  if (const auto plans = local_->plans(); plans->device() && plans->streams_in_place()) {
    for (const int local_place : plans->streamed()) {
      const GridRef& cells = plans->inventory().grids[local_place].grid;
      const auto holds = [&](const WindowRef& window) { return window && window->cells == cells; };
      streamed_.push_back(std::ranges::find_if(built_for_, holds) - built_for_.begin());
    }
  }
  // A halo that the step has not written must not go back over its owner's cells.
  const auto has_one_halo = [&](std::int64_t place) { return is_read_one_way(*graph_, place); };
  if (!std::ranges::all_of(streamed_, has_one_halo)) streamed_.clear();
  const auto all = ranks_.gather({fingerprint(streamed_)}, {"choosing a schedule"});
  if (std::ranges::count(all, all.front()) != ranks_.count) streamed_.clear();
  options.in_place = !streamed_.empty();
  ranks_.together("planning a Program", [&] { make_local_program(options, name); });
}

void Task::build(const Options& options, const std::string& name) {
  const LocalFields local_fields;
  local_.reset();
  fetches_.clear();
  returns_.clear();
  bytes_returned_ = 0;
  streamed_.clear();
  built_for_ = windows();
  try {
    Options own = options;
    if (!can_stream_in_place()) own.in_place = false;
    ranks_.together("planning a Program", [&] {
      plan_fetches();
      make_local_program(own, name);
    });
    if (own.in_place != false) agree_on_in_place(own, name);
  } catch (...) {
    local_.reset();
    throw;
  }
}

bool Task::is_streamed(const Grid& grid) const {
  return !streamed_.empty() && std::ranges::count(streamed_, inventory_.place_of(grid)) > 0;
}

/// A step that streams in place writes where it has read, so the next needs those halos sent back.
HaloWait Task::start_fetches(bool is_displaced) {
  std::vector<Fetch*> started;
  bool are_all_halos = true;
  for (Fetch& fetch : fetches_) {
    const bool backwards = is_displaced && is_streamed(*fetch.source());
    if (!backwards && fetch.is_fresh()) continue;
    ranks_.or_abort([&] { fetch.start(backwards); });
    started.push_back(&fetch);
    are_all_halos = are_all_halos && fetch.is_of_halo();
  }
  // No kernel may run meanwhile if the exchange might have to begin again.
  if (are_all_halos && !started.empty() && !ranks_.has_just_thrown()) {
    return [this, started](const std::function<void()>& interior) {
      complete(started, ranks_, {interior, writes_along_axes()});
    };
  }
  bool is_done = false;
  ranks_.or_abort([&] { is_done = complete(started, ranks_); });
  return is_done ? HaloWait() : start_fetches(is_displaced);
}

void Task::plan_return(const GridRef& grid, const WindowRef& window, const Boxes& boxes) {
  returns_.emplace_back(grid, window, std::vector<Boxes>{boxes}).reserve();
  const Box& box = boxes[ranks_.rank];
  for (int rank = 0; rank < ranks_.count; ++rank) {
    const Box& theirs = distribution_of(*grid).partition.boxes()[rank];
    if (rank != ranks_.rank) bytes_returned_ += cells_in(overlap(box, theirs)) * grid->cell_bytes;
  }
}

void Task::return_cells() {
  std::vector<Fetch*> returning;
  returning.reserve(returns_.size());
  for (Fetch& fetch : returns_) returning.push_back(&fetch);
  do {
    for (Fetch* fetch : returning) fetch->start(true);
  } while (!complete(returning, ranks_));
}

void Task::compute(Callback<void()> work) {
  guard(work);
  ranks_.or_abort([&] { share_results(); });
  for (const auto& entry : inventory_.grids) {
    if (!entry.written || !is_distributed(*entry.grid)) continue;
    ++distribution_of(*entry.grid).version;
    ++ranks_.changes;
  }
}

void Task::run(std::int64_t step_index, std::int64_t steps) {
  const LocalFields local_fields;
  compute([&] {
    for (const auto& entry : inventory_.grids) {
      if (is_distributed(*entry.grid) && !is_streamed(*entry.grid)) settle_window(*entry.grid);
    }
    local_->set_steps_run(step_index);
    local_->run(steps, [&](bool is_displaced) { return start_fetches(is_displaced); });
  });
}

void Task::run_now(std::string key) {
  fit();
  const LocalFields local_fields;
  for (const auto& entry : inventory_.grids) {
    if (is_distributed(*entry.grid)) ranks_.or_abort([&] { settle_window(*entry.grid); });
  }
  guard([&] { plan_fetches(); });
  compute([&] {
    if (const auto await = start_fetches(false)) await({});
    const StepGraphRef local = local_graph();
    if (local->size() == 0) return;
    // The rest of the graph follows from the statements' key.
    key += key_suffix_;
    for (const WindowRef& window : windows()) {
      if (window) key.append(reinterpret_cast<const char*>(&window->box), sizeof(Box));
    }
    for (const auto& entry : local->inventory().grids) key += key_of(entry.grid);
    run_at_once(
        device_, key, local->inventory(), [&] { return StepGraphRef(local); }, std::nullopt);
  });
}

std::int64_t Task::bytes_sent(const Inventory& program) const {
  std::int64_t bytes = bytes_returned_;
  for (const Fetch& fetch : fetches_) {
    const int place = program.place_of(*fetch.source());
    if (place < 0 || program.grids[place].written) bytes += fetch.bytes_sent();
  }
  return bytes;
}

}  // namespace heddle::detail
