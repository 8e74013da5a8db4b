#include "elements/fail.hpp"
#include "generator/graph/item_part.hpp"
#include "generator/graph/item_reach.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/item_windows.hpp"
#include "runtime/distributed/scalars.hpp"
#include "runtime/distributed/tally.hpp"
#include "runtime/distributed/task.hpp"

namespace heddle::detail {
namespace {

/// By their places in the inventory.
using Tallies = std::map<int, Tally>;

class ItemTask final : public Task {
 public:
  /// In the segment, each tally's layers stand for its target.
  ItemTask(StepGraphRef segment, DeviceState& device, ItemShares shares, Tallies tallies)
      : Task(std::move(segment), device), shares_(std::move(shares)), tallies_(std::move(tallies)) {
    for (int place = 0; place < std::ssize(inventory_.grids); ++place)
      halos_.push_back(halo_at(place));
  }

  std::string notes(const Inventory& program) const override {
    std::string text;
    if (ranks_.count == 1 || node_.items->handover) return text;
    const auto add = [&](std::string line) {
      text += located(std::move(line), node_.where) + ".\n";
    };
    if (shares_.why_alone != nullptr) {
      std::int64_t bytes = 0;
      for (int place = 0; place < std::ssize(inventory_.grids); ++place)
        bytes += bytes_from_others(grid_at(place), shares_.grids[place], 0);
      add(fmt::format(
          "Not shared out: rank 0 runs a for_each alone and fetches {} bytes for it, since {}",
          bytes, shares_.why_alone));
    }
    for (int place = 0; place < std::ssize(inventory_.grids); ++place) {
      if (std::string line = note_on(place, program); !line.empty()) add(std::move(line));
    }
    return text;
  }

 private:
  using Way = GridShare::Way;

  /// Where this rank has a grid's cells.
  struct Holding {
    GridRef cells;
    Box box = {};  // by the coordinates of the grid, or of a tally's target
    ItemPart::Cells rules = {};
  };

  const Grid& grid_at(int place) const { return *inventory_.grids[place].grid; }

  /// Nothing if the grid needs a window beside its own.
  std::optional<Halo> halo_at(int place) const {
    const Grid& grid = grid_at(place);
    const GridShare& share = shares_.grids[place];
    if (tallies_.contains(place)) return std::nullopt;
    if (!is_distributed(grid) || share.way != Way::held) return Halo{};
    if (shares_.why_alone == nullptr) return halo_for(grid, share);
    const bool is_own = !shares_.needs_addresses && bytes_from_others(grid, share, 0) == 0;
    return is_own ? std::optional(Halo{}) : std::nullopt;
  }

  std::string note_on(int place, const Inventory& program) const {
    const Grid& grid = grid_at(place);
    if (const auto tally = tallies_.find(place); tally != tallies_.end()) {
      return fmt::format(
          "Each rank does the atomics of a for_each on {} bytes of its own, and sends those to {}",
          cells_in(tally->second.cells) * grid.cell_bytes, describe(*tally->second.target));
    }
    const GridShare& share = shares_.grids[place];
    const int in_program = program.place_of(grid);
    const bool is_table = !share.follows_data &&
                          grid.shape.cells() * grid.cell_bytes <= max_table_bytes &&
                          in_program >= 0 && !program.grids[in_program].written;
    if (halos_[place] || is_table) return "";
    const std::string need = need_for_whole(grid, boxes_around(grid, share, false));
    if (need.empty()) return "";
    return fmt::format("A for_each {}, since {}", need,
                       share.follows_data             ? "a subscript depends on a field"
                       : shares_.why_alone != nullptr ? "it is not shared out"
                                                      : "the subscripts of a rank's items span it");
  }

  std::vector<Halo> halos() const override {
    std::vector<Halo> all;
    all.reserve(halos_.size());
    for (const auto& halo : halos_) all.push_back(halo.value_or(Halo{}));
    return all;
  }

  Holding tally_apart(const Tally& tally) {
    const Boxes layers = tally.own_layers();
    const WindowRef window = make_window(*tally.layers, layers);
    plan_return(tally.layers, window, layers);
    return {window->cells, tally.cells};
  }

  Holding keep_to_own(const Grid& grid, const GridShare& share) const {
    const Window& home = *distribution_of(grid).window;
    const Box own = is_empty(own_box(grid)) ? Box{} : own_box(grid);
    Holding holding{home.cells, home.box};
    if (!lies_in(hull_of(share.touched[ranks_.rank]), own))
      holding.rules.kept = moved(own, negated(corner_of(home.box)));
    return holding;
  }

  /// Each rank's written cells, as they lie in its window.
  static Boxes written_in(const Window& window, const Grid& grid, const GridShare& share) {
    Boxes boxes(share.written.size());
    for (std::size_t rank = 0; rank < boxes.size(); ++rank)
      boxes[rank] = hull_of(turned_into(window.boxes[rank], {share.written[rank]}, grid.shape));
    return boxes;
  }

  Holding hold(int place) {
    const auto& [grid, is_written, is_private] = inventory_.grids[place];
    const GridShare& share = shares_.grids[place];
    const bool is_home = halos_[place].has_value();
    WindowRef window = distribution_of(*grid).window;
    if (!is_home) {
      Boxes boxes = boxes_around(*grid, share, graph_->runs_at_once());
      window =
          is_written ? make_window(*grid, std::move(boxes)) : far_window(*grid, std::move(boxes));
      if (is_written) plan_return(grid, window, written_in(*window, *grid, share));
    }
    std::vector<Boxes> needs(ranks_.count);
    for (int rank = 0; rank < ranks_.count; ++rank) {
      Boxes cells = share.touched[rank];
      const Box own = is_home ? box_owned(*grid, rank) : share.written[rank];
      std::erase_if(cells, [&](const Box& box) { return lies_in(box, own); });
      if (!is_home) cells.push_back(own);  // all that goes back must have come
      needs[rank] = turned_into(window->boxes[rank], cells, grid->shape);
    }
    // A fetch takes the hull of what one owner has, which suits a halo but not scattered cells.
    const std::vector<Boxes> rounds = in_rounds(needs);
    if (is_home && !rounds.empty()) fetches_.emplace_back(grid, window, rounds).reserve();
    for (std::size_t k = 0; k < rounds.size() && !is_home; ++k)
      fetches_.emplace_back(grid, window, std::vector<Boxes>{rounds[k]}).reserve();

    Holding holding{window->cells, window->box};
    const Box needed = hull_of(needs[ranks_.rank]);
    for (int axis = 0; axis < grid->shape.rank; ++axis) {
      if (needed[axis].begin < 0 || needed[axis].end > grid->shape[axis])
        holding.rules.periods[axis] = grid->shape[axis];
    }
    return holding;
  }

  Holding holding_of(int place) {
    const auto tally = tallies_.find(place);
    if (tally != tallies_.end()) return tally_apart(tally->second);
    if (!is_distributed(grid_at(place))) return {inventory_.grids[place].grid};
    const GridShare& share = shares_.grids[place];
    return share.way == Way::held ? hold(place) : keep_to_own(grid_at(place), share);
  }

  void plan_fetches() override {
    holdings_.clear();
    try {
      for (int place = 0; place < std::ssize(inventory_.grids); ++place)
        holdings_.push_back(holding_of(place));
    } catch (const JointError&) {
      throw;
    } catch (const Error& error) {
      fail(node_.where,
           "a rank has no room for all the cells that its items of a for_each may touch; bound "
           "their subscripts, or write it as whole-field statements: {}",
           error.what());
    }
    make_part();
  }

  void make_part() {
    const Box& items = shares_.items[ranks_.rank];
    part_ = is_empty(items) ? nullptr : std::make_shared<ItemPart>(*node_.items, items);
    if (!part_) return;
    const ItemReach reach(*node_.items);
    for (const ItemAccess& access : reach.accesses()) {
      const Access& edge = graph_->edge(node_.operands.at(&access.view()));
      const ItemPart::Cells& rules = holdings_[graph_->place_of(*edge.grid)].rules;
      if (rules.kept || rules.periods != Coordinates{}) part_->views[&access.view()] = rules;
    }
    if (!graph_->runs_at_once()) return;
    extend_key(part_->first, part_->periods);
    for (const auto& [cells, box, rules] : holdings_)
      extend_key(box, rules.kept.has_value(), rules.kept.value_or(Box{}), rules.periods);
  }

  StepGraphRef local_graph() const override {
    Inventory local = inventory_;
    if (!part_ && tallies_.empty()) local = {};
    for (std::size_t place = 0; place < local.grids.size(); ++place)
      local.grids[place].grid = holdings_[place].cells;
    for (std::size_t axis = 0;
         part_ && graph_->runs_at_once() && axis < part_->kernel.counts.size(); ++axis)
      local.numbers.push_back(part_->kernel.counts[axis].get());
    GraphWriter writer(local, graph_->runs_at_once());
    for (const auto& [place, tally] : tallies_) tally.add_start(writer, *holdings_[place].cells);
    if (!part_) return writer.finish();
    const auto in_window = [&](Access access) {
      const Holding& holding = holdings_[graph_->place_of(*access.grid)];
      for (int axis = 0; axis < access.grid->shape.rank; ++axis)
        access.placement.axes[axis].origin -= holding.box[axis].begin;
      access.grid = holding.cells.get();
      access.version = writer.current(*access.grid);
      return access;
    };
    GraphNode node = NodeCopier(*graph_, writer).copy(node_, [&](TermId edge) {
      return in_window(graph_->edge(edge));
    });
    for (Access& write : node.writes) write = whole_access(*in_window(write).grid, no_version);
    node.part = part_;
    writer.add(std::move(node));
    return writer.finish();
  }

  /// Some ranks alone may fail, as with raw text that does not compile. A Program has been built.
  void guard(Callback<void()> work) override {
    graph_->runs_at_once() || shares_.why_alone != nullptr
        ? ranks_.together("running a for_each", work)
        : ranks_.or_abort(work);
  }

  void share_results() override {
    return_cells();
    for (const auto& entry : inventory_.grids) {
      if (shares_.why_alone != nullptr && entry.written && !is_distributed(*entry.grid))
        take_from_first_rank(entry.grid, ranks_);
    }
  }

  const GraphNode& node_ = (*graph_)[0];
  ItemShares shares_;
  Tallies tallies_;
  // By the inventory's places.
  std::vector<std::optional<Halo>> halos_;
  std::vector<Holding> holdings_;
  std::shared_ptr<ItemPart> part_;  // unless this rank has no item
};

}  // namespace

std::vector<std::unique_ptr<Task>> make_item_tasks(const StepGraphRef& segment, DeviceState& device,
                                                   const Inventory& program, bool is_checked) {
  ItemShares shares = share_items(*segment, program, *device.ranks, is_checked);
  Tallies tallies;
  for (int place = 0; place < std::ssize(shares.grids); ++place) {
    const GridShare& share = shares.grids[place];
    if (share.way == GridShare::Way::tallied && !is_empty(hull_of(share.written)))
      tallies.try_emplace(place, segment->inventory().grids[place].grid, share);
  }
  const StepGraphRef on_layers = on_other_grids(*segment, [&](const GridRef& grid) {
    const auto tally = tallies.find(segment->place_of(*grid));
    return tally != tallies.end() ? tally->second.layers : grid;
  });
  std::vector<std::unique_ptr<Task>> tasks;
  tasks.push_back(std::make_unique<ItemTask>(on_layers, device, std::move(shares), tallies));
  for (const auto& [place, tally] : tallies) {
    tasks.push_back(make_sweep_task(tally.combination(segment->runs_at_once(), (*segment)[0].where),
                                    device, false));
    tasks.back()->extend_key(place, tally.cells);
  }
  return tasks;
}

}  // namespace heddle::detail
