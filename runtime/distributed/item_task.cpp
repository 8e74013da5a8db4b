#include "elements/fail.hpp"
#include "generator/graph/graph_writer.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/scalars.hpp"
#include "runtime/distributed/task.hpp"

namespace heddle::detail {
namespace {

class ItemTask final : public Task {
 public:
  using Task::Task;

 private:
  void plan_fetches() override {
    wholes_.clear();
    for (const auto& entry : inventory_.grids) {
      WindowRef& whole = wholes_.emplace_back();
      if (!is_distributed(*entry.grid)) continue;
      Boxes boxes(ranks_.count);
      boxes[0] = box_of(entry.grid->shape);
      try {
        whole = make_window(*entry.grid, boxes);
        fetches_.emplace_back(entry.grid, whole, std::vector<Boxes>{boxes}).reserve();
      } catch (const Error& error) {
        fail((*graph_)[0].where,
             "a for_each runs on rank 0 with the whole of each field; write it as whole-field "
             "statements: {}",
             error.what());
      }
    }
  }

  StepGraphRef local_graph() const override {
    if (ranks_.rank != 0) return GraphWriter({}, graph_->runs_at_once()).finish();
    return on_other_grids(*graph_, [&](const GridRef& grid) {
      const WindowRef& whole = wholes_[graph_->place_of(*grid)];
      return whole ? whole->cells : grid;
    });
  }

  /// Rank 0 alone may fail, as with raw text that does not compile.
  void guard(Callback<void()> work) override { ranks_.together("running a for_each", work); }

  void share_results() override {
    return_written_cells();
    for (const auto& entry : inventory_.grids) {
      if (entry.written && !is_distributed(*entry.grid)) take_from_first_rank(entry.grid, ranks_);
    }
  }

  std::vector<WindowRef> wholes_;  // by the inventory's places
};

}  // namespace

std::unique_ptr<Task> make_item_task(StepGraphRef segment, DeviceState& device) {
  return std::make_unique<ItemTask>(std::move(segment), device);
}

}  // namespace heddle::detail
