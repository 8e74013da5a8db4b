// `u = v.clone()` fills a field, and `solver = Solver(device)` replaces one, yet both are the same
// C++ operator. What is tied to the two fields tells them apart.
#include <algorithm>
#include <heddle/runtime/holder.hpp>

#include "elements/fail.hpp"
#include "elements/loose_elements.hpp"
#include "elements/recorder.hpp"
#include "runtime/memory/grid_use.hpp"

namespace heddle::detail {
namespace {

bool has_whole_handle(const Grid& grid, const Holding* except = nullptr) {
  return std::ranges::any_of(ties_of(grid).live_holdings(), [&](const auto& holding) {
    return holding->is_whole && holding.get() != except;
  });
}

/// Stops the Programs of a grid whose owner has left it, if nothing can see it.
void notice_departure(Grid& grid) {
  auto& departure = ties_of(grid).departure;
  if (!departure || departure->is_final || has_whole_handle(grid)) return;
  departure->is_final = true;
  ++grid.revision;
}

void depart_from(Grid& grid, const std::string& cause) {
  auto& departure = ties_of(grid).departure;
  if (!departure || !departure->is_final) departure = {tick_tie_clock(), cause};
  notice_departure(grid);
}

/// A handle that has not been moved from, as it is now.
struct Held {
  explicit Held(Holding& of) : holding(of) {
    for (const Holding::Part& part : holding.parts) {
      views.push_back(part.view.lock());
      if (grids.empty() || grids.back() != views.back()->grid) grids.push_back(views.back()->grid);
    }
  }

  const View& view() const { return *views.front(); }
  GridStorage& storage() const { return storage_of(*grids.front()); }

  /// Unlike a view, a component or a second handle.
  bool owns() const {
    const auto is_shared = [&](const GridRef& grid) { return has_whole_handle(*grid, &holding); };
    return holding.is_whole && (holding.is_maker || std::ranges::none_of(grids, is_shared));
  }

  TiedPrograms programs() const {
    TiedPrograms all;
    for (const GridRef& grid : grids) {
      const TiedPrograms own = ties_of(*grid).live_programs();
      all.insert(all.end(), own.begin(), own.end());
    }
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
  }

  /// Whether a view, a rule, an expression or anything else refers to its grids.
  bool is_observed() const {
    // Each view is counted by the handle and here, and each grid by its views and here.
    const auto references = static_cast<long>(views.size() / grids.size()) + 1;
    return std::ranges::any_of(views, [](auto& each) { return each.use_count() > 2; }) ||
           std::ranges::any_of(grids, [&](auto& each) { return each.use_count() > references; });
  }

  void depart(const std::string& cause) const {
    const bool is_owner = owns();
    holding.is_held = false;
    for (const GridRef& grid : grids) {
      if (is_owner || !has_whole_handle(*grid)) depart_from(*grid, cause);
    }
  }

  Holding& holding;
  std::vector<ViewRef> views;
  std::vector<GridRef> grids;
};

/// One move assignment. Each way returns whether the target takes the source's views.
class Move {
 public:
  Move(Holding& target, Holding& source, Callback<void()> copy_values)
      : to_(target), from_(source), copy_values_(copy_values) {}

  bool run() {
    const TiedPrograms theirs = from_.programs();
    if (!from_.owns()) return is_member(theirs) ? replace() : fill();
    if (theirs.empty()) return to_.owns() ? move_without_programs() : fill();
    if (std::ranges::includes(to_.programs(), theirs)) {
      // As `u = std::move(next)` between steps: they are two fields of one solver.
      fill();
      for (const auto& program : theirs) program->left_behind_at = tick_tie_clock();
      return false;
    }
    if (!to_.owns() || !are_alike()) return replace();
    // Memory that the user's own code reaches must get the values.
    const bool keeps_memory = to_.storage().home && !from_.storage().home;
    if (!keeps_memory) return merge(to_, from_);
    fill();
    return merge(from_, to_);
  }

 private:
  bool fill() {
    copy_values_();
    if (to_.holding.is_whole) {
      for (const GridRef& grid : to_.grids) storage_of(*grid).restored = from_.storage().restored;
    }
    return false;
  }

  bool fit() const {
    return to_.view().shape == from_.view().shape && to_.storage().device == from_.storage().device;
  }
  bool are_alike() const {
    return fit() && to_.views.size() == from_.views.size() && to_.grids != from_.grids &&
           to_.view().staggering == from_.view().staggering;
  }

  /// Whether a view belongs to an object that is being moved: it is older than a Program that uses
  /// its field, or than a move of that field. A temporary is neither.
  bool is_member(const TiedPrograms& programs) const {
    const std::uint64_t made_at = from_.holding.made_at;
    const auto is_later = [&](const auto& program) { return program->made_at > made_at; };
    return !from_.holding.is_new() &&
           (from_.storage().ties.moved_at > made_at || std::ranges::any_of(programs, is_later));
  }

  bool move_without_programs() {
    const bool is_observed = from_.is_observed(), has_programs = !to_.programs().empty();
    const bool is_fresh_clone = from_.storage().ties.has_cloned_traits &&
                                (from_.holding.is_new() || !to_.storage().ties.has_cloned_traits) &&
                                !is_observed && !from_.holding.was_moved;
    if (is_fresh_clone) return fill();
    tick_tie_clock();  // so that a clone among the members that follow is not new
    if (!are_alike()) {
      const bool must_stay =
          has_programs || to_.storage().home || (!is_observed && to_.is_observed());
      const bool has_only_values =
          fit() && !is_observed && !from_.view().staggering && !Traits(*from_.grids[0]).has_rules();
      return must_stay || has_only_values ? fill() : replace();
    }
    fill();
    for (std::size_t k = 0; k < to_.grids.size(); ++k) {
      Traits traits(*from_.grids[k]);
      auto& offer = ties_of(*to_.grids[k]).offer;
      offer.reset();
      if (!has_programs) {
        traits.give_to(to_.grids[k]);
      } else if (traits.has_rules() || !traits.name.empty()) {
        offer = {tick_tie_clock(), std::move(traits)};
      }
    }
    return is_observed && unite(from_, to_);
  }

  /// The field that results has the source's name and rules, where it has any.
  bool merge(const Held& gone, const Held& kept) {
    std::vector<std::array<Traits, 2>> traits;
    for (std::size_t k = 0; k < kept.grids.size(); ++k)
      traits.push_back({Traits(*to_.grids[k]), Traits(*from_.grids[k])});
    unite(gone, kept);
    for (std::size_t k = 0; k < kept.grids.size(); ++k) {
      const auto& [old, next] = traits[k];
      const bool lacks_any =
          (next.name.empty() && !old.name.empty()) || (!next.has_rules() && old.has_rules());
      if (lacks_any) old.give_to(kept.grids[k]);
      if (lacks_any || &kept == &to_) next.give_to(kept.grids[k]);
    }
    return true;
  }

  bool unite(const Held& gone, const Held& kept) {
    for (const Held* each : {&gone, &kept}) {
      const auto guard = each->storage().device->lock();
      // Throws if it is open in a HostView, and takes in a HostView's edits.
      for (const GridRef& grid : each->grids)
        use_grid(grid, storage_of(*grid).host_readers > 0, [] {});
    }
    for (std::size_t k = 0; k < kept.grids.size(); ++k) merge_grids(gone.grids[k], kept.grids[k]);
    return true;
  }

  /// The target lets go of its cells, so its Programs cannot follow.
  bool replace() {
    const View &old = to_.view(), &next = from_.view();
    if (to_.grids == from_.grids && old.shape == next.shape && old.placement == next.placement)
      return true;
    const std::string cause =
        fmt::format("which a move has replaced by {}{}", describe(next),
                    to_.storage().device == from_.storage().device ? "" : " on another device");
    if (!to_.owns() && to_.storage().ties.live_holdings(to_.views.front()).size() == 1) {
      for (const auto& program : to_.programs()) {
        program->for_each_view([&](const View& view) {
          if (std::ranges::count(to_.views, &view, &ViewRef::get) > 0)
            program->failure = fmt::format("it uses {}, {}", describe(view), cause);
        });
      }
    }
    to_.depart(cause);
    return true;
  }

  Held to_, from_;
  Callback<void()> copy_values_;
};

void release(Holding& holding) {
  holding.is_held = false;
  if (!holding.is_whole) return;
  for (const Holding::Part& part : holding.parts) {
    if (const ViewRef view = part.view.lock()) notice_departure(*view->grid);
  }
}

/// The user may think of a handle that was moved from and given a new field as of one that was
/// reset.
void depart_from_former(const Holding& former, const std::string& cause) {
  for (const Holding::Part& part : former.parts) {
    const ViewRef view = part.view.lock();
    if (const GridRef grid = view ? view->grid : part.first_grid.lock(); grid && former.is_whole)
      depart_from(*grid, cause);
  }
}

/// They would follow their fields, where the user most likely means two buffers to trade places.
void stop_programs_of_both(const Holding& former, const Held& next) {
  const ViewRef view = former.parts.front().view.lock();
  if (!view || std::ranges::count(next.grids, view->grid) > 0) return;
  const TiedPrograms programs = next.programs();
  for (const auto& program : ties_of(*view->grid).live_programs()) {
    if (std::ranges::count(programs, program) == 0) continue;
    program->failure = fmt::format(
        "it uses both {} and {}, and one was moved into the other's handle; to exchange their "
        "contents, call swap(u, v) on the fields",
        describe(*view), describe(next.view()));
  }
}

}  // namespace

Holder::Holder(std::span<const ViewRef> views) : holding_(std::make_shared<Holding>()) {
  holding_->is_whole = live(views.front()).is_whole_grid();
  holding_->is_maker = !ties_of(*views.front()->grid).has_had_handle;
  for (const ViewRef& view : views) {
    holding_->parts.push_back({view, view->grid});
    ties_of(*view->grid).has_had_handle = true;
    tie_handle(view, holding_);
  }
}

Holder::Holder(Holder&& other) noexcept : holding_(std::move(other.holding_)) {
  if (!holding_) return;
  holding_->was_moved = true;
  other.former_ = holding_;
}

Holder::~Holder() {
  if (holding_) release(*holding_);
  release_spent_elements();
}

void Holder::take(Holder& other) {
  if (holding_) release(*holding_);
  holding_ = std::move(other.holding_);
  former_ = nullptr;
}

bool Holder::move_from(Holder& other, Callback<void()> copy_values) {
  if (this == &other) return false;
  // What is recorded happens at each step, which only values can do.
  if (is_recording_program() || current_scope() != 0) {
    copy_values();
    return false;
  }
  if (holding_ && other.holding_) {
    if (!Move(*holding_, *other.holding_, copy_values).run()) return false;
  } else if (holding_) {
    Held(*holding_).depart("which was assigned a field or scalar that had been moved from");
  } else if (former_ && other.holding_ && other.holding_->is_new()) {
    depart_from_former(*former_, "which was moved out of its handle, and replaced there");
  } else if (former_ && other.holding_) {
    stop_programs_of_both(*former_, Held(*other.holding_));
  }
  take(other);
  if (!holding_) return true;
  holding_->was_moved = true;
  const Held now(*holding_);
  for (const GridRef& grid : now.grids) {
    Ties& ties = ties_of(*grid);
    if (!holding_->is_whole) break;
    ties.moved_at = tick_tie_clock();
    if (ties.departure && !ties.departure->is_final) ties.departure.reset();
  }
  return true;
}

void Holder::reset(Holder next, Where where) {
  const std::string cause = located("which reset() has replaced", where);
  if (holding_) {
    const Held old(*holding_), now(*next.holding_);
    if (old.grids != now.grids || !now.holding.is_whole) old.depart(cause);
  } else if (former_) {
    depart_from_former(*former_, cause);
  }
  take(next);
}

}  // namespace heddle::detail
