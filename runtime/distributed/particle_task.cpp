#include "runtime/distributed/particle_task.hpp"

#include "elements/fail.hpp"
#include "generator/graph/graph_writer.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/task.hpp"

namespace heddle::detail {
namespace {

void for_each_subscripted(const ItemKernel& kernel, Callback<void(const View&)> visit) {
  for_each_action(kernel.body, [&](const Action& action) {
    if (action.kind == Action::Kind::evaluate && action.node->view() != nullptr)
      visit(**action.node->view());
  });
}

class ParticleTask final : public Task {
 public:
  using Task::Task;

  std::string notes(const Inventory& /*program*/) const override {
    std::string text;
    for (const Fetch& fetch : fetches_) {
      const Grid& grid = *fetch.source();
      const Box &held = windows_[graph_->place_of(grid)]->box, all = box_of(grid.shape);
      if (ranks_.count == 1 || overlap(held, all) != all || grid.bytes() <= max_table_bytes)
        continue;
      text += located(fmt::format("A statement on particles needs the whole of {}, {} bytes",
                                  describe(grid), grid.bytes()),
                      (*graph_)[0].where) +
              ".\n";
    }
    return text;
  }

 private:
  Boxes cells_read_of(const View& view) const {
    Boxes boxes(ranks_.count, box_of(view.grid->shape));
    if (view.lies_inside_grid()) return boxes;
    Shape cells = view.shape;
    for (int axis = 0; axis < cells.rank; ++axis) cells.extents[axis] -= 2 * particle_margin;
    boxes = Partition(cells, ranks_).boxes();
    for (Box& box : boxes) box = with_margin(box, cells.rank);
    return boxes;
  }

  void plan_fetches() override {
    std::vector<Boxes> needs(inventory_.grids.size(), Boxes(ranks_.count));
    for_each_subscripted(*(*graph_)[0].items, [&](const View& view) {
      const int place = graph_->place_of(*view.grid);
      if (!is_distributed(*view.grid)) return;
      std::ranges::transform(needs[place], cells_read_of(view), needs[place].begin(),
                             [](const Box& a, const Box& b) { return hull(a, b); });
    });
    windows_.assign(needs.size(), nullptr);
    for (std::size_t place = 0; place < needs.size(); ++place) {
      const GridRef& grid = inventory_.grids[place].grid;
      if (!is_distributed(*grid)) continue;
      windows_[place] = far_window(*grid, needs[place]);
      fetches_.emplace_back(grid, windows_[place], std::vector<Boxes>{needs[place]}).reserve();
    }
  }

  StepGraphRef local_graph() const override {
    Inventory local = inventory_;
    for (std::size_t place = 0; place < windows_.size(); ++place) {
      if (windows_[place]) local.grids[place].grid = windows_[place]->cells;
    }
    GraphWriter writer(local, graph_->runs_at_once());
    writer.add(NodeCopier(*graph_, writer).copy((*graph_)[0], [&](TermId edge) {
      Access access = graph_->edge(edge);
      if (const WindowRef& window = windows_[graph_->place_of(*access.grid)]) {
        access.placement = window->placed(access.placement, box_of(Shape{}));
        access.grid = window->cells.get();
      }
      return access;
    }));
    return writer.finish();
  }

  void share_results() override {}

  std::vector<WindowRef> windows_;  // by the inventory's places
};

}  // namespace

Box with_margin(Box box, int rank) {
  if (is_empty(box)) return {};
  for (int axis = 0; axis < rank; ++axis)
    box[axis] = {box[axis].begin - particle_margin, box[axis].end + particle_margin};
  return box;
}

ViewRef view_around(const View& field, const Shape& cells) {
  View around = field;
  around.shape = shape_of(with_margin(box_of(cells), cells.rank), cells.rank);
  around.staggering = {};
  for (int axis = 0; axis < cells.rank; ++axis)
    around.placement.axes[axis].origin = -particle_margin;
  return std::make_shared<const View>(std::move(around));
}

bool is_over_own_arrays(const ItemKernel& kernel) {
  bool is = false;
  for_each_subscripted(kernel, [&](const View& view) { is = is || is_local_array(*view.grid); });
  return is;
}

std::unique_ptr<Task> make_particle_task(StepGraphRef segment, DeviceState& device) {
  return std::make_unique<ParticleTask>(std::move(segment), device);
}

}  // namespace heddle::detail
