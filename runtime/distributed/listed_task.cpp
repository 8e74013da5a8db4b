#include "elements/handover.hpp"
#include "generator/graph/graph_writer.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/task.hpp"

namespace heddle::detail {
namespace {

class ListedTask final : public Task {
 public:
  ListedTask(StepGraphRef segment, DeviceState& device)
      : Task(std::move(segment), device),
        node_((*graph_)[0]),
        starts_(node_.items->handover->rank_starts),
        field_(*graph_->edge(node_.operands.at(node_.items->handover->field)).grid),
        own_(*node_.items) {
    own_.handover = nullptr;
    own_.counts[0] = make_constant(Type::i64, Number(own_cells()));
  }

 private:
  std::int64_t own_cells() const { return starts_[ranks_.rank + 1] - starts_[ranks_.rank]; }

  /// Every other array has equally many entries for each listed cell.
  void plan_fetches() override {
    windows_.clear();
    for (const auto& entry : inventory_.grids) {
      const Grid& grid = *entry.grid;
      WindowRef& window =
          windows_.emplace_back(is_distributed(grid) ? distribution_of(grid).window : nullptr);
      if (!window || &grid == &field_) continue;
      const std::int64_t each = grid.shape[0] / starts_.back();
      Boxes boxes(ranks_.count, box_of(grid.shape));
      for (int rank = 0; rank < ranks_.count; ++rank)
        boxes[rank][0] = {each * starts_[rank], each * starts_[rank + 1]};
      window = make_window(grid, boxes);
      // The items of a probe write all their entries, and read none.
      if (entry.written) {
        plan_return(entry.grid, window, boxes);
      } else {
        fetches_.emplace_back(entry.grid, window, std::vector<Boxes>{boxes}).reserve();
      }
    }
  }

  StepGraphRef local_graph() const override {
    if (own_cells() == 0) return GraphWriter({}, graph_->runs_at_once()).finish();
    Inventory local = inventory_;
    for (std::size_t place = 0; place < windows_.size(); ++place) {
      if (windows_[place]) local.grids[place].grid = windows_[place]->cells;
    }
    const auto in_window = [&](Access access) {
      const int place = graph_->place_of(*access.grid);
      if (access.grid == &field_)
        access.placement = windows_[place]->placed(access.placement, box_of(Shape{}));
      access.grid = local.grids[place].grid.get();
      return access;
    };
    GraphWriter writer(local, graph_->runs_at_once());
    GraphNode node = NodeCopier(*graph_, writer).copy(node_, [&](TermId edge) {
      return in_window(graph_->edge(edge));
    });
    for (Access& write : node.writes) write = whole_access(*in_window(write).grid, no_version);
    node.items = &own_;
    writer.add(std::move(node));
    return writer.finish();
  }

  void share_results() override { return_cells(); }

  const GraphNode& node_;
  const std::vector<std::int64_t>& starts_;
  const Grid& field_;
  ItemKernel own_;
  std::vector<WindowRef> windows_;  // by the inventory's places
};

}  // namespace

std::unique_ptr<Task> make_listed_task(StepGraphRef segment, DeviceState& device) {
  return std::make_unique<ListedTask>(std::move(segment), device);
}

}  // namespace heddle::detail
