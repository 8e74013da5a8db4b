#include "generator/transform/cell_step.hpp"

#include <algorithm>
#include <set>

#include "elements/op_table.hpp"
#include "generator/graph/faults.hpp"
#include "generator/graph/flatten.hpp"
#include "generator/graph/item_part.hpp"
#include "generator/transform/item_runs.hpp"
#include "generator/transform/list_terms.hpp"
#include "generator/transform/site_terms.hpp"

namespace heddle::detail {
namespace {

constexpr std::size_t max_lifted_actions = 256;

/// Whether it has only branches, variables, tables, and accesses to fields, in ways that terms
/// have.
bool is_straight(const ItemKernel& kernel) {
  std::size_t actions = 0;
  bool is = !kernel.group_size;
  for_each_action(kernel.body, [&](const Action& action) {
    is = is && ++actions <= max_lifted_actions && action.kind <= Action::Kind::branch;
    if (!is || action.kind == Action::Kind::branch) return;
    const Node& node = *action.node;
    if (const Scratch* scratch = node.scratch()) {
      is = scratch->kind == ScratchKind::table ||
           (scratch->kind == ScratchKind::variable && scratch->stored != Type::f16);
    } else {
      const ViewRef* view = node.view();
      is = view != nullptr && !(*view)->grid->layout.is_blocked() && (*view)->shape.cells() > 0 &&
           (node.op != Op::atomic || static_cast<AtomicKind>(node.bits) == AtomicKind::add);
    }
  });
  return is;
}

/// Each cell of the box stands for the item that has it, if any.
ItemRun run_over_box(const ListedCells& listed, std::span<const Node* const> accesses) {
  ItemRun run{{}, listed.lookup.box};
  for (const Node* access : accesses) {
    if (access->view()->get() != listed.handover->field) continue;
    for (int axis = 0; axis < run.shape.rank; ++axis) {
      const bool moves = run.shape[axis] > 1;
      run.subscripts[access->operands[axis].get()] = {moves ? axis : -1, listed.lookup.corner[axis],
                                                      moves ? 1 : 0};
    }
  }
  return run;
}

/// The items of a `for_each` may run in any order, and so also one action at a time.
class ItemLifter {
 public:
  ItemLifter(CellStep& step, int time, const Context& context, Version& next_version)
      : step_(step),
        formula_(step.formula),
        time_(time),
        node_(step.graph[time]),
        context_(context),
        next_version_(next_version) {}

  /// Empty if it cannot be done.
  std::vector<CellNode> lift() {
    const ItemPart* part = node_.part.get();
    if (part != nullptr && (!part->views.empty() || part->periods != Coordinates{})) return {};
    const ItemKernel& kernel = part != nullptr ? part->kernel : *node_.items;
    Shape items{kernel.rank};
    for (int axis = 0; axis < kernel.rank; ++axis) {
      const Node& count = *kernel.counts[axis];
      if (context_.argument_of(count) >= 0 || count.bits == 0 ||
          (count.bits > 1 << 20 && !kernel.handover))
        return {};
      items.extents[axis] = static_cast<std::int64_t>(count.bits);
    }
    if (!is_straight(kernel) || (kernel.handover && !kernel.handover->lookup)) return {};
    std::vector<const Node*> accesses;
    for_each_action(kernel.body, [&](const Action& action) {
      const ViewRef* view = action.kind == Action::Kind::evaluate ? action.node->view() : nullptr;
      if (view != nullptr && needs_known_cells(**view)) accesses.push_back(action.node.get());
    });
    if (const Handover* handover = kernel.handover.get(); handover != nullptr && handover->lookup)
      listed_ = {handover, *handover->lookup, first_element_of(edge_of(*handover->table))};
    const auto runs =
        listed_ ? std::vector{run_over_box(*listed_, accesses)}
                : item_runs(part != nullptr ? part->first : Coordinates{}, items, accesses);
    if (!runs) return {};
    for (const Node* access : accesses) {
      if (access->op != Op::load) stores_left_[edge_of(**access->view()).grid] += runs->size();
    }
    for (const ItemRun& run : *runs) {
      run_ = &run;
      terms_.clear();
      variables_.clear();
      checked_.clear();
      faults_.emplace(context_.guards() ? zero_divisor | unmet_requirement | stray_subscript : 0);
      formula_.forget_terms();
      TermId mask = no_term;
      if (listed_) {
        const TermId place = place_in_list(formula_, *listed_);
        mask = formula_.apply(Op::less_equal, formula_.index(0), place);
        listed_item_ = clamped_to(formula_, place, items[0]);
      }
      add(kernel.body, mask, node_.where);
      if (has_failed_ || !pending_.checks.empty()) return {};
    }
    return std::move(lifted_);
  }

 private:
  /// A rank's graph is on other grids than its statements' views.
  const Access& edge_of(const View& view) const {
    return step_.graph.edge(node_.operands.at(&view));
  }

  /// Its grid lacks cells that subscripts in range might lead to.
  bool is_partial(const View& view) const {
    const Access& edge = edge_of(view);
    return edge.grid->shape != view.grid->shape || edge.origins() != access_to(view, 0).origins();
  }
  bool needs_known_cells(const View& view) const {
    return is_partial(view) || step_.graph.entry_of(*edge_of(view).grid).written;
  }

  TermId both(TermId a, TermId b) {
    return a == no_term ? b : b == no_term ? a : formula_.apply(Op::bit_and, a, b);
  }
  TermId negation(TermId a) { return formula_.add({Op::bit_not, Type::boolean, {a}}); }
  TermId chosen(TermId mask, TermId a, TermId b) {
    return mask == no_term ? a : formula_.select(mask, a, b);
  }
  TermId item(int axis) {
    if (listed_)
      return axis == 0 ? listed_item_ : formula_.add({Op::step_index, Type::i64, {}, within_pass});
    return formula_.coordinate({run_->shape[axis] > 1 ? axis : -1, run_->first[axis], 1});
  }

  TermId compute(const Node& node) {
    if (node.op == Op::item_id) return item(static_cast<int>(node.bits));
    if (node.op == Op::step_index) return formula_.step_index(node_.step_count);
    if (node.op == Op::read) {
      const Access& scalar = step_.graph.edge(node_.operands.at(&node));
      return formula_.decode(formula_.read(scalar), scalar.placement.type);
    }
    const bool has_term = is_literal(node.op) || is_elementwise(node.op);
    has_failed_ = has_failed_ || !has_term || node.op == Op::require;
    if (has_failed_) return formula_.constant(node.type, {});
    TermIds operands;
    for (const NodeRef& operand : node.operands) operands.push_back(terms_.at(operand.get()));
    return term_for(formula_, node, operands, context_);
  }

  TermId term_of(const Node& root) {
    visit_operands_first(
        root, [&](const Node& node) { return terms_.contains(&node); },
        [&](const Node& node) { terms_.emplace(&node, compute(node)); });
    return terms_.at(&root);
  }

  TermId subscript(const Node& access, int axis) {
    const TermId term = term_of(*access.operands[axis]);
    return formula_[term].type == Type::i64 ? term : formula_.add({Op::convert, Type::i64, {term}});
  }

  void add_check(TermId fails, Check check, std::vector<TermId> numbers) {
    if (!checked_.insert(fails).second) return;
    pending_.checks.push_back({fails, std::move(check), std::move(numbers)});
  }

  void add_stray_check(const Node& access, TermId fails, Where where) {
    std::vector<TermId> subscripts(access.bounds().rank);
    for (int axis = 0; axis < std::ssize(subscripts); ++axis)
      subscripts[axis] = subscript(access, axis);
    add_check(fails, stray_check(access, where), std::move(subscripts));
  }

  void check_use(const Node& value, TermId mask, Where where) {
    std::vector<const Node*> needed;
    for (const auto [node, failure, counts] : faults_->sites(value, {}, needed)) {
      const TermId fails =
          both(both(mask, term_of(*failure)), counts != nullptr ? term_of(*counts) : no_term);
      if (node->op == Op::load) {
        add_stray_check(*node, fails, load_lines_.at(node));
        continue;
      }
      std::vector<TermId> ids(node_.items->rank);
      for (int axis = 0; axis < std::ssize(ids); ++axis) ids[axis] = item(axis);
      add_check(fails, item_division_check(node_.items->rank, where), std::move(ids));
    }
  }

  /// The known subscripts are in `access`, and the rest in `offset`.
  struct Place {
    Access access;
    TermId offset = no_term;
    TermId fits = no_term;
    std::bitset<max_rank> moving_axes = {};
  };

  Place place_of(const Node& node) {
    const View& view = **node.view();
    Place place{edge_of(view)};
    Access& access = place.access;
    access.folds = {};
    if (const auto own = current_.find(access.grid); own != current_.end())
      access.version = own->second;
    const auto is_known = [&](const NodeRef& each) {
      return run_->subscripts.contains(each.get());
    };
    // A gather starts from one cell, so a load cannot be known in part.
    const bool is_located = needs_known_cells(view) &&
                            (node.op != Op::load || std::ranges::all_of(node.operands, is_known));
    const auto known = [&](int axis) {
      const auto found = run_->subscripts.find(node.operands[axis].get());
      return is_located && found != run_->subscripts.end() ? &found->second : nullptr;
    };
    for (int axis = 0; axis < view.shape.rank; ++axis) {
      if (known(axis) == nullptr)
        place.fits =
            both(place.fits, formula_.is_within(subscript(node, axis), {0, view.shape[axis]}));
    }
    for (int axis = 0; axis < access.grid->shape.rank; ++axis) {
      AxisMap& map = access.placement.axes[axis];
      if (map.source < 0) continue;
      if (const AxisMap* by_items = known(map.source)) {
        map = {by_items->source, map.origin + map.step * by_items->origin,
               map.step * by_items->step};
        continue;
      }
      const TermId cell =
          formula_.select(place.fits, subscript(node, map.source), formula_.index(0));
      const TermId further = formula_.elements(
          access, axis, formula_.apply(Op::multiply, cell, formula_.index(map.step)));
      place.offset =
          place.offset == no_term ? further : formula_.apply(Op::add, place.offset, further);
      has_failed_ = has_failed_ || is_partial(view);
      place.moving_axes[axis] = true;
      map = {-1, map.origin, 0};
    }
    return place;
  }

  bool is_guarded(const Node& access, TermId fits) const {
    return fits != no_term && context_.guards() && !access.is_sound();
  }

  TermId load(const Node& node, Where where) {
    TermId fits = no_term, value = no_term;
    if (const Scratch* table = node.scratch()) {
      fits = formula_.is_within(subscript(node, 0), {0, table->size});
      const TermId entry = formula_.select(fits, subscript(node, 0), formula_.index(0));
      value = table_entry(formula_, *table, entry);
    } else {
      const Place place = place_of(node);
      fits = place.fits;
      value = formula_.decode(place.offset == no_term ? formula_.read(place.access)
                                                      : formula_.gather(place.access, place.offset),
                              place.access.placement.type);
    }
    if (is_guarded(node, fits)) {
      NodeRef is_stray = share(new_node(Op::load, Type::boolean));
      terms_[is_stray.get()] = negation(fits);
      faults_->add_stray(node, std::move(is_stray));
      load_lines_[&node] = where;
    }
    return chosen(fits, value, formula_.constant(node.type, {}));
  }

  void store(const Node& node, TermId mask, Where where) {
    const Place place = place_of(node);
    if (is_guarded(node, place.fits))
      add_stray_check(node, both(mask, negation(place.fits)), where);
    const Type stored = place.access.placement.type;
    TermId value = term_of(*node.operands.back());
    if (node.op == Op::atomic) {
      has_failed_ = has_failed_ || place.offset != no_term || stored != bits_type(stored);
      value = formula_.apply(Op::add, formula_.read(place.access), value);
    }
    CellNode lifted = std::exchange(pending_, {});
    lifted.where = where;
    lifted.time = time_;
    lifted.shape = run_->shape;
    lifted.listed = listed_;
    lifted.before = place.access.version;
    lifted.offset = place.offset;
    lifted.moving_axes = place.moving_axes;
    lifted.value = formula_.encode(value, stored);
    lifted.condition = both(mask, place.fits);
    const Grid* grid = place.access.grid;
    lifted.domain = lifted.writes.emplace_back(place.access);
    lifted.writes[0].version = current_[grid] =
        --stores_left_.at(grid) > 0 ? next_version_++ : step_.graph.version_at(*grid, time_ + 1);
    lifted.reads = formula_.reads_needed_by(lifted.roots());
    lifted_.push_back(std::move(lifted));
  }

  void act(const Node& node, TermId mask, Where where) {
    if (node.op != Op::load) {
      for (const NodeRef& operand : node.operands) check_use(*operand, mask, where);
    }
    const Scratch* scratch = node.scratch();
    if (scratch != nullptr && scratch->kind == ScratchKind::variable) {
      TermId& held = variables_.try_emplace(scratch, no_term).first->second;
      if (held == no_term) held = formula_.constant(scratch->stored, {});
      if (node.op == Op::store) held = chosen(mask, term_of(*node.operands.back()), held);
      terms_[&node] = held;
    } else if (node.op == Op::load) {
      const TermId value = load(node, where);
      terms_[&node] = value;
    } else {
      store(node, mask, where);
    }
  }

  void add(std::span<const Action> actions, TermId mask, Where outer) {
    for (std::size_t next = 0; next < actions.size() && !has_failed_; ++next) {
      const Action& action = actions[next];
      const Where where = line_of_first(actions.subspan(next), outer);
      if (action.kind == Action::Kind::evaluate) {
        act(*action.node, mask, where);
        continue;
      }
      check_use(*action.node, mask, where);
      const TermId holds = term_of(*action.node);
      add(action.body, both(mask, holds), where);
      add(action.otherwise, both(mask, negation(holds)), where);
    }
  }

  const CellStep& step_;
  Formula& formula_;
  int time_;
  const GraphNode& node_;
  const Context& context_;
  Version& next_version_;
  const ItemRun* run_ = nullptr;
  std::optional<ListedCells> listed_;
  TermId listed_item_ = no_term;
  std::optional<Faults> faults_;
  std::unordered_map<const Node*, TermId> terms_;
  std::unordered_map<const Node*, Where> load_lines_;
  std::map<const Scratch*, TermId> variables_;
  std::map<const Grid*, Version> current_;
  std::map<const Grid*, std::size_t> stores_left_;
  std::set<TermId> checked_;
  CellNode pending_;  // has the checks that the next store takes
  std::vector<CellNode> lifted_;
  bool has_failed_ = false;
};

}  // namespace

std::vector<TermId> CellNode::roots() const {
  std::vector<TermId> all = GraphNode::roots();
  for (const TermId term : {offset, condition}) {
    if (term != no_term) all.push_back(term);
  }
  return all;
}

CellStep::CellStep(const StepGraph& of, const Context& context) : graph(of), formula(of.formula()) {
  Version next_version = graph.versions();
  for (int time = 0; time < graph.size(); ++time) {
    const GraphNode& node = graph[time];
    std::vector<CellNode> lifted;
    if (node.items != nullptr) lifted = ItemLifter(*this, time, context, next_version).lift();
    if (lifted.empty()) {
      lifted.push_back(
          {node, time,
           node.writes.empty() ? no_version : graph.version_at(*node.target().grid, time)});
    }
    std::ranges::move(lifted, std::back_inserter(nodes));
  }
}

}  // namespace heddle::detail
