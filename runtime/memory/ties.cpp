#include "runtime/memory/ties.hpp"

#include <algorithm>
#include <set>

#include "elements/boundary_rule.hpp"
#include "elements/fail.hpp"
#include "elements/node_walk.hpp"
#include "elements/substitute.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail {
namespace {

std::atomic<std::uint64_t> last_tick = 0;
thread_local std::uint64_t last_tick_of_thread = 0;

/// Prunes the list whenever it is full, so that it stays in proportion to what is alive.
template <class Entry>
void append(std::vector<Entry>& list, Entry entry, const auto& prune) {
  if (list.size() == list.capacity()) {
    prune(list);
    list.reserve(2 * list.size());
  }
  list.push_back(std::move(entry));
}

template <class T>
void append(std::vector<std::weak_ptr<T>>& list, const std::shared_ptr<T>& object) {
  append<std::weak_ptr<T>>(list, object, [](auto& all) {
    std::erase_if(all, [](const auto& each) { return each.expired(); });
  });
}

/// Handles such as components share a view, which keeps one entry when they have gone.
void prune_handles(std::vector<Ties::Handle>& handles) {
  std::set<std::weak_ptr<const View>, std::owner_less<>> unheld;
  std::erase_if(handles, [&](const Ties::Handle& each) {
    return each.view.expired() || (each.holding.expired() && !unheld.insert(each.view).second);
  });
}

template <class T>
std::vector<std::shared_ptr<T>> alive(const std::vector<std::weak_ptr<T>>& list) {
  std::vector<std::shared_ptr<T>> objects;
  for (const auto& each : list) {
    if (auto object = each.lock()) objects.push_back(std::move(object));
  }
  return objects;
}

bool is_same(const auto& a, const auto& b) { return !a.owner_before(b) && !b.owner_before(a); }

void copy_rules(const Grid& model, Grid& stage) {
  stage.boundary = model.boundary;
  if (!ties_of(stage).is_homogeneous) return;
  if (const std::string why = obstacle_to_solve(model); !why.empty()) {
    for (const auto& program : ties_of(stage).live_programs()) program->failure = why;
  }
  for (auto& faces : stage.boundary) {
    for (BoundaryRule& rule : faces) {
      rule.number = {};
      rule.value = nullptr;
      rule.formula = nullptr;
    }
  }
}

}  // namespace

std::uint64_t tie_clock() { return last_tick.load(std::memory_order_relaxed); }

std::uint64_t tick_tie_clock() { return last_tick_of_thread = ++last_tick; }

bool Holding::is_new() const {
  return thread == std::this_thread::get_id() && last_tick_of_thread <= made_at;
}

void TiedProgram::for_each_view(Callback<void(const View&)> visit) const {
  NodeWalk walk;
  const auto visit_tree = [&](const Node& root) {
    walk.add(root, [&](const Node& node) {
      if (node.view() != nullptr) visit(**node.view());
      if (!std::holds_alternative<TextRef>(node.payload)) return;
      for (const Text::Hole& hole : node.text().holes) {
        if (hole.field) visit(*hole.field);
      }
    });
  };
  for_each_own_statement(statements, [&](const Statement& statement) {
    if (const auto* assignment = std::get_if<FieldAssignment>(&statement.action)) {
      visit(*assignment->target);
      visit_tree(*assignment->value);
    } else if (const auto* kernel = std::get_if<ItemKernel>(&statement.action)) {
      for_each_action(kernel->body, [&](const Action& action) {
        if (action.node) visit_tree(*action.node);
      });
    } else if (const auto* call = std::get_if<RoutineCall>(&statement.action)) {
      for (const ViewRef& view : call->reads) visit(*view);
      for (const ViewRef& view : call->writes) visit(*view);
    }
    if (!statement.substitute) return;
    for (const ViewRef& view : statement.substitute->results) visit(*view);
    statement.substitute->for_each_tree([&](const NodeRef& tree) { visit_tree(*tree); });
  });
}

Traits::Traits(const Grid& grid)
    : name(grid.name), boundary(grid.boundary), are_cloned(ties_of(grid).has_cloned_traits) {}

bool Traits::has_rules() const {
  return std::ranges::any_of(boundary, [](const auto& faces) {
    return faces[0].kind != BoundaryKind::none || faces[1].kind != BoundaryKind::none;
  });
}

void Traits::give_to(const GridRef& grid) const {
  if (name.empty() && !has_rules()) return;
  if (!name.empty()) grid->name = name;
  if (has_rules()) grid->boundary = boundary;
  ties_of(*grid).has_cloned_traits = are_cloned;
  tie_rules(grid);
  ++grid->revision;
  mark_changed(*grid);
}

TiedPrograms Ties::live_programs() {
  const std::scoped_lock lock(mutex);
  return alive(programs);
}

std::vector<std::shared_ptr<const Holding>> Ties::live_holdings(const ViewRef& of) {
  const std::scoped_lock lock(mutex);
  std::vector<std::shared_ptr<const Holding>> holdings;
  for (const Handle& handle : handles) {
    auto holding = handle.holding.lock();
    if (holding && holding->is_held && (!of || is_same(handle.view, of)))
      holdings.push_back(std::move(holding));
  }
  return holdings;
}

Ties& ties_of(const Grid& grid) { return storage_of(grid).ties; }

void tie_handle(const ViewRef& view, const std::shared_ptr<const Holding>& holding) {
  Ties& ties = ties_of(*view->grid);
  const std::scoped_lock lock(ties.mutex);
  append(ties.handles, {view, holding}, prune_handles);
}

void tie_rules(const GridRef& grid) {
  grid->for_each_boundary_value([&](const View& value) {
    Ties& ties = ties_of(*value.grid);
    const std::scoped_lock lock(ties.mutex);
    append(ties.ruled, grid);
  });
  for (const GridRef& stage : alive(ties_of(*grid).stages)) {
    copy_rules(*grid, *stage);
    tie_rules(stage);
    ++stage->revision;
  }
}

void tie_stage(const GridRef& stage, const Grid& model) {
  Ties& ties = ties_of(model);
  const std::scoped_lock lock(ties.mutex);
  append(ties.stages, stage);
}

void tie_homogeneous_stage(const GridRef& stage, const Grid& model) {
  if (const std::string why = obstacle_to_solve(model); !why.empty()) fail("{}", why);
  ties_of(*stage).is_homogeneous = true;
  copy_rules(model, *stage);
  tie_stage(stage, model);
}

void tie_program(const std::shared_ptr<TiedProgram>& program, const Inventory& inventory) {
  for (const auto& entry : inventory.grids) {
    Ties& ties = ties_of(*entry.grid);
    const std::scoped_lock lock(ties.mutex);
    const auto is_program = [&](const auto& each) { return is_same(each, program); };
    if (std::ranges::none_of(ties.programs, is_program)) append(ties.programs, program);
  }
}

// A solver's members are moved one by one, so its field may come before its Program goes.
void untie_program(const TiedProgram& program, const Inventory& inventory) {
  for (const auto& entry : inventory.grids) {
    Ties& ties = ties_of(*entry.grid);
    std::optional<Ties::Offer> offer;
    if (const std::scoped_lock lock(ties.mutex); ties.offer) {
      const auto has_expired = [](const auto& each) { return each.expired(); };
      if (program.ran_at >= ties.offer->at || std::ranges::all_of(ties.programs, has_expired))
        offer.swap(ties.offer);
    }
    if (offer && program.ran_at < offer->at) offer->traits.give_to(entry.grid);
  }
}

std::string departure_from(const Inventory& inventory, const TiedProgram& program) {
  for (const auto& entry : inventory.grids) {
    const auto& departure = ties_of(*entry.grid).departure;
    if (departure && departure->is_final && departure->at > program.made_at)
      return fmt::format("it uses {}, {}", describe(*entry.grid), departure->cause);
  }
  return "";
}

void merge_grids(const GridRef& from, const GridRef& to) {
  Ties &old = ties_of(*from), &ties = ties_of(*to);
  const TiedPrograms others = ties.live_programs();
  const auto retarget = [&](GridRef& grid) {
    if (grid == from) grid = to;
  };
  for (const auto& program : old.live_programs()) {
    if (std::ranges::count(others, program) > 0) {
      program->failure = fmt::format("it uses both {} and {}, and one was moved into the other",
                                     describe(*from), describe(*to));
    } else {
      append(ties.programs, program);
    }
    program->for_each_view([&](const View& view) { retarget(view.grid); });
    for_each_own_statement(program->statements, [&](Statement& statement) {
      if (auto* exchange = std::get_if<Exchange>(&statement.action)) {
        retarget(exchange->a);
        retarget(exchange->b);
      }
    });
  }
  for (const Ties::Handle& handle : std::exchange(old.handles, {})) {
    if (const ViewRef view = handle.view.lock()) {
      retarget(view->grid);
      tie_handle(view, handle.holding.lock());
    }
  }
  for (const GridRef& grid : alive(old.ruled)) {
    grid->for_each_boundary_value([&](const View& value) { retarget(value.grid); });
    append(ties.ruled, grid);
    ++grid->revision;
  }
  for (const GridRef& stage : alive(std::exchange(old.stages, {}))) append(ties.stages, stage);
  if (!ties.stages.empty()) tie_rules(to);
  old.programs.clear();
  old.offer.reset();
  ++from->revision;
  mark_changed(*from);
  mark_changed(*to);
}

}  // namespace heddle::detail
