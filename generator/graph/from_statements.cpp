#include "generator/graph/from_statements.hpp"

#include <algorithm>

#include "elements/node_walk.hpp"
#include "generator/graph/boundaries.hpp"
#include "generator/graph/faults.hpp"
#include "generator/graph/flatten.hpp"
#include "generator/graph/graph_writer.hpp"

namespace heddle::detail {
namespace {

using Kind = GraphNode::Kind;

class StatementReader {
 public:
  StatementReader(Inventory inventory, bool runs_at_once, const Options& options,
                  const Target& target, Sharing sharing)
      : context_(inventory, options, target),
        writer_(std::move(inventory), runs_at_once),
        shares_(sharing == Sharing::on && !options.checked &&
                target.architecture != Architecture::fpga) {}

  StepGraphRef read(std::span<const Statement> statements, BodyOfCall body_of) {
    for (const Statement& statement : statements) {
      where_ = statement.where;
      times_.push_back(writer_.graph().size());
      if (const auto* assignment = std::get_if<FieldAssignment>(&statement.action)) {
        if (shares_) add_shared_values(statements);
        if (assignment->target->shape.cells() > 0) add_assignment(*assignment);
      } else if (const auto* kernel = std::get_if<ItemKernel>(&statement.action)) {
        add_items(*kernel);
      } else if (const auto* swap = std::get_if<Exchange>(&statement.action)) {
        writer_.add_swap(*swap->a, *swap->b, where_, place());
      } else if (const auto* routine = std::get_if<RoutineCall>(&statement.action)) {
        add_routine(*routine);
      } else if (const CalledBody called = body_of(place()); called.graph) {
        add_call(called, std::get<Call>(statement.action));
      }
    }
    return writer_.finish();
  }

 private:
  int place() const { return static_cast<int>(times_.size()) - 1; }

  /// `grid` is the read's own, or one that its boundary rules use.
  Version version_seen(const Node& read, const Grid& grid) const {
    const StepGraph& graph = writer_.graph();
    // A shared value may be computed before its reads were made, if they see the same.
    const std::size_t statement = std::min<std::size_t>(read.bits, times_.size() - 1);
    return graph.version_at(grid, graph.runs_at_once() ? 0 : times_[statement]);
  }

  /// Those that are due before the present statement.
  void add_shared_values(std::span<const Statement> statements) {
    if (place() >= searched_) {
      const auto rest = statements.subspan(times_.size() - 1);
      const auto end = std::ranges::find_if(rest, [](const Statement& each) {
        return !std::holds_alternative<FieldAssignment>(each.action);
      });
      flattener_.share(find_shared_values({rest.begin(), end}, place(),
                                          writer_.graph().runs_at_once(), context_));
      searched_ = place() + static_cast<int>(end - rest.begin());
      next_shared_ = 0;
    }
    const auto seen = [this](const Node& read, const Grid& grid) {
      return version_seen(read, grid);
    };
    std::vector<SharedValue>& values = flattener_.shared.values;
    for (; next_shared_ < values.size() && values[next_shared_].statement == place();
         ++next_shared_) {
      SharedValue& value = values[next_shared_];
      const Type type = value.tree->type;
      Formula& formula = writer_.formula();
      writer_.add({.where = where_,
                   .statement = place(),
                   .writes = {writer_.add_shared_value(type, value.shape)},
                   .shape = value.shape,
                   .value = formula.encode(flattener_.flatten(formula, value, seen, where_), type),
                   .copies = value.copies,
                   .cost = value.cost});
      value.stored = writer_.graph().nodes().back().target();
    }
  }

  void add_assignment(const FieldAssignment& assignment) {
    Formula& formula = writer_.formula();
    const Node& value = *assignment.value;
    const auto seen = [this](const Node& read, const Grid& grid) {
      return version_seen(read, grid);
    };
    const auto term_of = [&](const Node& tree) {
      return flattener_.flatten(formula, tree, seen, where_);
    };
    GraphNode node{.where = where_,
                   .statement = place(),
                   .writes = {access_to(*assignment.target, no_version)},
                   .shape = assignment.shape(),
                   .only_copies = value.op == Op::read && !assignment.reduction};
    flattener_.keep_to(cells_between_walls(*assignment.target));
    // An empty reduction reads nothing, so any value of its type will do.
    node.value = node.shape.cells() > 0 ? term_of(value) : formula.constant(value.type, {});
    if (assignment.reduction) {
      node.kind = Kind::reduce;
      node.reduction = *assignment.reduction;
      node.domain = access_to(*value.shaped, no_version);
    } else {
      const auto current = [this](const Grid& grid) { return writer_.current(grid); };
      const TermId held = with_held_walls(formula, *assignment.target, node.value, current, where_);
      node.only_copies = node.only_copies && held == node.value;
      node.value = formula.encode(held, node.target().placement.type);
    }
    if (context_.guards() && node.shape.cells() > 0) {
      node.checks = flattener_.stray_checks(formula, value, seen, where_);
      add_checks(node, assignment, term_of);
    }
    writer_.add(std::move(node));
  }

  void add_checks(GraphNode& node, const FieldAssignment& assignment,
                  Callback<TermId(const Node&)> term_of) {
    const Node& value = *assignment.value;
    const int rank = node.shape.rank;
    const auto place = [&] {
      return (assignment.reduction ? "a reduction over " + describe(*value.shaped)
                                   : describe(*assignment.target)) +
             (rank > 0 ? ", at" : "");
    };
    const std::optional<Box> used = cells_between_walls(*assignment.target);
    const auto add = [&](TermId fails, std::string what) {
      Formula& formula = writer_.formula();
      for (int axis = 0; used && axis < rank; ++axis) {
        fails =
            formula.apply(Op::bit_and, fails, formula.is_within(formula.cell(axis), (*used)[axis]));
      }
      node.checks.push_back({fails, {std::move(what), rank, where_}});
    };
    if (const Node* fails = divisions_.spoil(value))
      add(term_of(*fails), "an integer division by zero for " + place());
    // The requirements that wrap the whole value each have their own message.
    const Node* inner = &value;
    for (; inner->op == Op::require; inner = inner->operands[0].get()) {
      const auto requirement = static_cast<Requirement>(inner->bits);
      if (requirement == Requirement::total_fits) break;
      add(writer_.formula().add({Op::bit_not, Type::boolean, {term_of(*inner->operands[1])}}),
          message_of(requirement, value.type) + (rank > 0 ? ", for " + place() : ""));
    }
    if (const Node* fails = overflows_.spoil(*inner))
      add(term_of(*fails),
          message_of(Requirement::total_fits, value.type) + (rank > 0 ? ", for " + place() : ""));
    if (context_.options.check_nan && is_floating(value.type) &&
        under_shifts(value).op != Op::read) {
      add(writer_.formula().add({Op::isnan, Type::boolean, {term_of(value)}}),
          "a NaN is stored in " + place());
    }
  }

  TermId add_edge(GraphNode& node, const Access& access, bool writes) {
    if (writes && std::ranges::count(node.writes, access.grid, &Access::grid) == 0)
      node.writes.push_back(whole_access(*access.grid, no_version));
    const int known = writer_.formula().size();
    const TermId edge = writer_.formula().read(access);
    if (edge >= known) node.reads.push_back(edge);
    return edge;
  }

  void add_items(const ItemKernel& kernel) {
    GraphNode node{.kind = Kind::items, .where = where_, .statement = place(), .items = &kernel};
    const auto subscripts = [&](const View& view, bool writes) {
      node.operands[&view] = add_edge(node, access_to(view, writer_.current(*view.grid)), writes);
    };
    const auto visit = [&](const Node& each) {
      if (each.op == Op::read) {
        const View& scalar = **each.view();
        node.operands[&each] =
            add_edge(node, access_to(scalar, version_seen(each, *scalar.grid)), false);
      } else if (const ViewRef* view = each.view()) {
        subscripts(**view, each.op == Op::store || each.op == Op::atomic);
      } else if (each.op == Op::print || each.op == Op::raw) {
        for (const Text::Hole& hole : each.text().holes) {
          if (hole.field) subscripts(*hole.field, true);
        }
      }
    };
    NodeWalk walk;
    for_each_action(kernel.body, [&](const Action& action) {
      if (action.node) walk.add(*action.node, visit);
    });
    writer_.add(std::move(node));
  }

  void add_call(const CalledBody& called, const Call& call) {
    GraphNode node{.kind = Kind::call,
                   .where = where_,
                   .statement = place(),
                   .body = called.graph,
                   .steps = call.steps,
                   .may_be_inlined = called.may_be_inlined && !call.control,
                   .callee = call.control ? call.control->name() : nullptr};
    for (const auto& entry : called.graph->inventory().grids)
      add_whole_edge(node, *entry.grid, entry.written);
    if (call.control && call.control->stop) add_whole_edge(node, *call.control->stop->grid, false);
    writer_.add(std::move(node));
  }

  void add_routine(const RoutineCall& call) {
    GraphNode node{.kind = Kind::call,
                   .where = where_,
                   .statement = place(),
                   .body = GraphWriter({}, false).finish(),
                   .steps = 1,
                   .callee = "call of another library"};
    for (const ViewRef& view : call.reads) add_whole_edge(node, *view->grid, false);
    for (const ViewRef& view : call.writes) add_whole_edge(node, *view->grid, true);
    writer_.add(std::move(node));
  }

  void add_whole_edge(GraphNode& node, const Grid& grid, bool writes) {
    add_edge(node, whole_access(grid, writer_.current(grid)), writes);
  }

  Context context_;
  GraphWriter writer_;
  bool shares_;
  int searched_ = 0;  // the statements whose shared values are known
  std::size_t next_shared_ = 0;
  Flattener flattener_{context_};
  Faults divisions_{zero_divisor}, overflows_{unmet_requirement};
  std::vector<int> times_;  // of the statements, some of which make no node
  Where where_;
};

}  // namespace

StepGraphRef graph_of_program(std::span<const Statement> statements, Inventory inventory,
                              const Options& options, const Target& target, Sharing sharing,
                              BodyOfCall body_of) {
  return StatementReader(std::move(inventory), false, options, target, sharing)
      .read(statements, body_of);
}

StepGraphRef graph_of_immediate(std::span<const Statement> statements, Inventory inventory,
                                const Options& options, const Target& target, Sharing sharing) {
  return StatementReader(std::move(inventory), true, options, target, sharing)
      .read(statements, [](int /*statement*/) { return CalledBody(); });
}

}  // namespace heddle::detail
