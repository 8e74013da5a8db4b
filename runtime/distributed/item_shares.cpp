#include "runtime/distributed/item_shares.hpp"

#include <set>

#include "generator/graph/item_part.hpp"
#include "generator/graph/item_reach.hpp"
#include "generator/graph/races.hpp"
#include "runtime/distributed/hooks.hpp"

namespace heddle::detail {
namespace {

/// So few items are followed one by one, which finds the very cells that a table lists.
constexpr std::int64_t few_items = 64;
constexpr std::size_t max_touched_boxes = 64;
/// Costs are in bytes that travel. These stand for running an item, and for a round of messages.
constexpr double item_cost = 4, round_cost = 4096;

void add_touched(Boxes& boxes, Box box) {
  while (!boxes.empty()) {
    const auto growth = [&](const Box& other) {
      return cells_in(hull(box, other)) - cells_in(box) - cells_in(other);
    };
    const auto closest = std::ranges::min_element(boxes, {}, growth);
    if (growth(*closest) > 0 && boxes.size() < max_touched_boxes) break;
    box = hull(box, *closest);
    boxes.erase(closest);
  }
  boxes.push_back(box);
}

Box item_at(const Box& items, std::int64_t place) {
  Box item;
  for (int axis = 0; axis < max_rank; ++axis) {
    item[axis] = moved(Interval{0, 1}, items[axis].begin + place % items[axis].size());
    place /= items[axis].size();
  }
  return item;
}

double count_of(const Box& box) {
  double count = is_empty(box) ? 0 : 1;
  for (const Interval along : box) count *= static_cast<double>(along.size());
  return count;
}

double count_of(const Boxes& boxes) {
  double count = 0;
  for (const Box& box : boxes) count += count_of(box);
  return count;
}

class Sharer {
 public:
  Sharer(const StepGraph& segment, const Inventory& program, const Ranks& ranks, bool is_checked)
      : segment_(segment), kernel_(*segment[0].items), program_(program), ranks_(ranks) {
    Box middle = all_;
    for (Interval& ids : middle) ids = moved(Interval{0, ids.size() > 0 ? 1 : 0}, ids.end / 2);
    const auto by_all = reach_.touched_by(all_), by_one = reach_.touched_by(middle);
    for (std::size_t k = 0; k < accesses_.size(); ++k) {
      places_.push_back(
          segment.place_of(*segment.edge(segment[0].operands.at(&accesses_[k].view())).grid));
      spreads_.push_back(count_of(by_all[k].nearest) / std::max(count_of(by_one[k].nearest), 1.0));
    }
    for (const Node* store :
         is_checked ? stores_that_may_race(kernel_) : std::vector<const Node*>())
      watched_.insert(memory_of(*store));
  }

  ItemShares best() const {
    const auto is_beyond = [](const ItemAccess& each) { return !each.view().lies_inside_grid(); };
    if (reach_.has_text) return alone("it has print or raw");
    if (std::ranges::any_of(accesses_, is_beyond)) return alone("a view reaches beyond its field");
    std::optional<ItemShares> best;
    const char* why_not = "the ranks could not split its items by the cells that those write";
    const std::vector<int> candidates = tally_candidates();
    for (std::size_t count = 0; count <= candidates.size(); ++count) {
      ItemShares shares = shared(std::span(candidates).first(count));
      if (const char* obstacle = obstacle_to(shares)) {
        if (count == 0) why_not = obstacle;
      } else if (!best || cost_of(shares) < cost_of(*best)) {
        best = std::move(shares);
      }
    }
    if (best && kernel_.handover) return *best;
    ItemShares by_first = alone(why_not);
    return best && cost_of(*best) <= cost_of(by_first) ? *best : by_first;
  }

 private:
  using Way = GridShare::Way;

  const Grid& grid_at(int place) const { return *segment_.inventory().grids[place].grid; }
  int grids() const { return static_cast<int>(segment_.inventory().grids.size()); }

  /// Empty unless all that the items do to the grid can be done in any order, with no value used.
  std::vector<TalliedMember> members_to_tally(int place) const {
    std::vector<TalliedMember> members;
    for (std::size_t k = 0; k < accesses_.size(); ++k) {
      const ItemAccess& access = accesses_[k];
      if (places_[k] != place || (!access.writes() && !access.is_used)) continue;
      const Placement& placement = access.view().placement;
      const TalliedMember member{placement.type, placement.byte_offset,
                                 static_cast<AtomicKind>(access.node->bits)};
      if (access.node->op != Op::atomic || access.is_used || member.kind > AtomicKind::bit_xor ||
          member.type != access.node->type)
        return {};
      const auto same = std::ranges::find(members, member.byte_offset, &TalliedMember::byte_offset);
      if (same == members.end()) {
        members.push_back(member);
      } else if (*same != member) {
        return {};
      }
    }
    return members;
  }

  /// First those whose cells follow the items least.
  std::vector<int> tally_candidates() const {
    std::vector<int> places;
    std::vector<double> spreads(grids(), count_of(all_));
    for (std::size_t k = 0; k < accesses_.size(); ++k)
      spreads[places_[k]] = std::min(spreads[places_[k]], spreads_[k]);
    for (int place = 0; place < grids() && ranks_.count > 1 && !LocalFields::are_wanted();
         ++place) {
      const Grid& grid = grid_at(place);
      if (is_distributed(grid) && grid.shape.rank < max_rank && !members_to_tally(place).empty())
        places.push_back(place);
    }
    std::ranges::stable_sort(places, {}, [&](int place) { return spreads[place]; });
    return places;
  }

  /// The access that gives every item a rank, whether or not the item comes to it: of the writes,
  /// or else of the loads, the one whose cells follow the items best.
  std::optional<std::size_t> leader_of(const ItemShares& shares) const {
    std::optional<std::size_t> leader;
    const auto merit = [&](std::size_t k) { return std::pair(accesses_[k].writes(), spreads_[k]); };
    for (std::size_t k = 0; k < accesses_.size(); ++k) {
      const bool may_lead = accesses_[k].writes() ? spreads_[k] > 0 : spreads_[k] > 1;
      if (may_lead && shares.grids[places_[k]].way != Way::tallied &&
          (!leader || merit(k) > merit(*leader)))
        leader = k;
    }
    return leader;
  }

  /// A race shows only where both items run, so a watched load counts as a write.
  Box items_of(int rank, std::size_t leader, const ItemShares& shares) const {
    return reach_.narrowed(all_, true, [&](const std::vector<TouchedCells>& touched) {
      for (std::size_t k = 0; k < accesses_.size(); ++k) {
        const bool counts =
            shares.grids[places_[k]].way != Way::tallied &&
            (accesses_[k].writes() || watched_.contains(memory_of(*accesses_[k].node)));
        if ((k == leader || counts) &&
            any_overlaps(k == leader ? touched[k].nearest : touched[k].reached,
                         box_owned(grid_at(places_[k]), rank)))
          return true;
      }
      return false;
    });
  }

  ItemShares shared(std::span<const int> tallied) const {
    ItemShares shares{{}, std::vector<GridShare>(grids())};
    for (int place = 0; place < grids(); ++place) {
      if (segment_.inventory().grids[place].written) shares.grids[place].way = Way::kept;
    }
    for (std::size_t k = 0; k < accesses_.size(); ++k) {
      if (accesses_[k].is_used && !accesses_[k].only_updates)
        shares.grids[places_[k]].way = Way::held;
    }
    for (const int place : tallied)
      shares.grids[place] = {.way = Way::tallied, .members = members_to_tally(place)};
    const auto leader = leader_of(shares);
    for (int rank = 0; leader && rank < ranks_.count; ++rank)
      shares.items.push_back(items_of(rank, *leader, shares));
    // If only tallies are written, any rank may run an item, but just one.
    if (!leader || (!accesses_[*leader].writes() && !tallied.empty() &&
                    count_of(shares.items) != count_of(all_)))
      shares.items = Partition(counts_of(kernel_), ranks_).boxes();
    find_cells(shares);
    return shares;
  }

  ItemShares alone(const char* why) const {
    ItemShares shares{Boxes(ranks_.count), std::vector<GridShare>(grids()), why};
    shares.items[0] = all_;
    find_cells(shares);
    const auto take_whole = [&](const View& view) {
      const int place = segment_.place_of(*segment_.edge(segment_[0].operands.at(&view)).grid);
      GridShare& share = shares.grids[place];
      share.touched[0] = {box_of(grid_at(place).shape)};
      if (segment_.inventory().grids[place].written) share.written[0] = share.touched[0][0];
      shares.needs_addresses = true;
    };
    for_each_action(kernel_.body, [&](const Action& action) {
      if (action.kind != Action::Kind::evaluate) return;
      if (const ViewRef* view = action.node->view(); view && !(*view)->lies_inside_grid())
        take_whole(**view);
      if (action.node->op != Op::raw && action.node->op != Op::print) return;
      for (const Text::Hole& hole : action.node->text().holes) {
        if (hole.field) take_whole(*hole.field);
      }
    });
    return shares;
  }

  void add_cells(ItemShares& shares, int rank, const Box& items) const {
    const std::vector<TouchedCells> touched = reach_.touched_by(items);
    for (std::size_t k = 0; k < accesses_.size(); ++k) {
      GridShare& share = shares.grids[places_[k]];
      const bool answers_for_all = shares.why_alone != nullptr || share.way == Way::tallied;
      const Box own = box_owned(grid_at(places_[k]), rank);
      share.follows_data |= accesses_[k].follows_data;
      for (const Box& box : touched[k].reached) {
        add_touched(share.touched[rank], box);
        if (accesses_[k].writes())
          share.written[rank] =
              hull(share.written[rank], answers_for_all ? box : overlap(box, own));
      }
    }
  }

  void find_cells(ItemShares& shares) const {
    for (GridShare& share : shares.grids) {
      share.touched.resize(ranks_.count);
      share.written.resize(ranks_.count);
    }
    for (int rank = 0; rank < ranks_.count; ++rank) {
      const Box& items = shares.items[rank];
      if (count_of(all_) > few_items) {
        add_cells(shares, rank, items);
        continue;
      }
      for (std::int64_t place = 0; place < cells_in(items); ++place)
        add_cells(shares, rank, item_at(items, place));
    }
  }

  const char* obstacle_to(const ItemShares& shares) const {
    const double items = count_of(shares.items);
    if (items != count_of(all_) &&
        std::ranges::count(shares.grids, Way::tallied, &GridShare::way) > 0)
      return "a tally would count an item twice";
    if (items > count_of(all_) && reach_.depends_on_order)
      return "a group at a border would run twice, and it depends on the order of a local atomic";
    for (int rank = 0; rank < ranks_.count && ranks_.count > 1; ++rank) {
      const std::vector<TouchedCells> touched = reach_.touched_by(shares.items[rank]);
      for (std::size_t k = 0; k < accesses_.size(); ++k) {
        if (accesses_[k].node->op != Op::atomic) continue;
        const Grid& grid = grid_at(places_[k]);
        if (!is_distributed(grid) || (shares.grids[places_[k]].way == Way::held &&
                                      !lies_in(hull_of(touched[k].reached), box_owned(grid, rank))))
          return "it uses what an atomic finds in a cell that items of several ranks may touch";
      }
    }
    return nullptr;
  }

  /// The busiest rank counts, and so does the load on them all.
  double cost_of(const ItemShares& shares) const {
    const auto group = static_cast<double>(kernel_.group_size.value_or(Shape{}).cells());
    double most = 0, sum = 0, rounds = shares.why_alone != nullptr ? 1 : 0;
    for (int rank = 0; rank < ranks_.count; ++rank) {
      double cost = item_cost * group * count_of(shares.items[rank]);
      for (int place = 0; place < grids(); ++place) {
        const Grid& grid = grid_at(place);
        const GridShare& share = shares.grids[place];
        const int in_program = program_.place_of(grid);
        if (share.way == Way::tallied) {
          cost += 2 * count_of(hull_of(share.written)) * static_cast<double>(grid.cell_bytes);
          rounds = 2;
        } else if (segment_.runs_at_once() || in_program < 0 ||
                   program_.grids[in_program].written) {
          const double ways = is_empty(share.written[rank]) ? 1 : 2;
          cost += ways * static_cast<double>(bytes_from_others(grid, share, rank));
        }
      }
      most = std::max(most, cost);
      sum += cost;
    }
    return most + 2 * sum / ranks_.count + rounds * round_cost;
  }

  const StepGraph& segment_;
  const ItemKernel& kernel_;
  const Inventory& program_;
  const Ranks& ranks_;
  Box all_ = box_of(counts_of(kernel_));
  ItemReach reach_{kernel_};
  const std::vector<ItemAccess>& accesses_ = reach_.accesses();
  // For each access: its grid, and how many times more cells all items touch than one does.
  std::vector<int> places_;
  std::vector<double> spreads_;
  std::set<const void*> watched_;  // for races
};

}  // namespace

ItemShares share_items(const StepGraph& segment, const Inventory& program, const Ranks& ranks,
                       bool is_checked) {
  return Sharer(segment, program, ranks, is_checked).best();
}

Box box_owned(const Grid& grid, int rank) {
  return is_distributed(grid) ? distribution_of(grid).partition.boxes()[rank] : box_of(grid.shape);
}

std::int64_t bytes_from_others(const Grid& grid, const GridShare& share, int rank) {
  std::int64_t cells = 0;
  for (const Box& box : share.touched[rank])
    cells += cells_in(box) - cells_in(overlap(box, box_owned(grid, rank)));
  return share.way == GridShare::Way::held ? cells * grid.cell_bytes : 0;
}

}  // namespace heddle::detail
