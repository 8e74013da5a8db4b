#include "elements/inventory.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include <functional>
#include "elements/boundary_rule.hpp"
#include "elements/fail.hpp"
#include "elements/node_walk.hpp"

namespace heddle::detail {
namespace {

constexpr std::size_t typical_key_bytes = 1000;
/// Among this many, a search is faster than a table.
constexpr std::size_t few_grids = 32;

class Walk {
 public:
  Walk(Inventory& inventory, bool immediate) : inventory_(inventory), immediate_(immediate) {}

  void add(std::span<const Statement> statements) {
    for (const Statement& statement : statements) {
      where_ = statement.where;
      note(statement.action.index());
      std::visit([this](const auto& action) { add(action); }, statement.action);
    }
  }

  void add(const GridRef& grid) { add(grid, false); }

  std::function<void(const View&)> visit_view;

 private:
  void add(const FieldAssignment& assignment) {
    note(assignment.reduction ? 1 + static_cast<int>(*assignment.reduction) : 0);
    add(*assignment.target, true);
    add(*assignment.value);
  }

  void add(const ItemKernel& kernel) {
    const Shape group = kernel.group_size.value_or(Shape{});
    note(kernel.rank, group.rank, group.extents, kernel.most);
    for (const NodeRef& count : kernel.counts) add(*count);
    add(kernel.body);
  }

  void add(const Exchange& exchange) {
    add(exchange.a, true);
    add(exchange.b, true);
  }

  void add(const Call& call) {
    if (call.control && call.control->stop) add(*call.control->stop, false);
    if (called_.insert(call.program.get()).second) add(call.program->statements);
  }

  void add(const RoutineCall& call) {
    for (const ViewRef& view : call.reads) add(*view, false);
    for (const ViewRef& view : call.writes) add(*view, true);
  }

  void add(const Actions& actions) {
    note(actions.size());
    for (const Action& action : actions) {
      note(action.kind, action.jump, static_cast<bool>(action.node));
      if (action.node) add(*action.node);
      add(action.body);
      add(action.otherwise);
    }
  }

  void add(const Node& root) {
    boost::container::small_vector<const Node*, 32> pending{&root};
    while (!pending.empty()) {
      const Node& node = *pending.back();
      pending.pop_back();
      if (seen_before(&node, is_shared(node))) continue;
      if (++nodes_ > max_nodes) {
        fail(where_,
             "there are more than {} operations here: a C++ loop unrolls, so repeat with "
             "Program::run(steps) or for_",
             max_nodes);
      }
      note(node.op, node.type, node.faults, node.fused_operand,
           static_cast<std::uint16_t>(node.operands.size()));
      add_contents(node);
      for (std::size_t i = node.operands.size(); i-- > 0;)
        pending.push_back(node.operands[i].get());
    }
  }

  void add_contents(const Node& node) {
    if (node.op == Op::number) {
      if (immediate_ || node.is_argument) inventory_.numbers.push_back(&node);
    } else if (node.op == Op::read) {
      const Grid& grid = *(*node.view())->grid;
      check_fresh(grid, node.bits);
      grid.for_each_boundary_value([&](const View& value) { check_fresh(*value.grid, node.bits); });
    } else {
      note(node.bits);
    }
    if (!is_literal(node.op)) note(static_cast<std::uint8_t>(node.payload.index()));
    if (const auto* offsets = std::get_if<Coordinates>(&node.payload)) {
      note(*offsets);
    } else if (const ViewRef* view = node.view()) {
      add(**view, node.op == Op::store || node.op == Op::atomic);
    } else if (const Scratch* scratch = node.scratch()) {
      add(*scratch);
    } else if (std::holds_alternative<TextRef>(node.payload)) {
      add(node.text());
    }
  }

  void check_fresh(const Grid& grid, std::uint64_t read_at) const {
    if (immediate_ && grid.changed_at.load(std::memory_order_relaxed) > read_at) {
      fail(where_,
           "this expression reads {}, which has changed since the expression was written: write it "
           "again, keep the old values with clone(), or record the statements in a Program",
           describe(grid));
    }
  }

  void add(const Scratch& scratch) {
    if (seen_before(&scratch, true)) return;
    note(scratch.kind, scratch.stored, scratch.size);
    for (const std::uint64_t entry : scratch.entries) note(entry);
  }

  void add(const Text& text) {
    note(text.has_result, text.holes.size());
    for (const std::string& piece : text.pieces) note_text(piece);
    for (const Text::Hole& hole : text.holes) {
      note(hole.operand);
      note_text(hole.conversion);
      if (hole.field) add(*hole.field, true);
    }
  }

  void add(const View& view, bool written) {
    if (visit_view) visit_view(view);
    add(view.grid, written);
    note(view.placement.type, view.placement.byte_offset, view.shape.rank);
    for (const std::int64_t extent : view.shape.used()) note(extent);
    for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
      const AxisMap& map = view.placement.axes[axis];
      note(map.source, map.origin, map.step);
    }
  }

  int place_of(const Grid& grid) {
    const auto& grids = inventory_.grids;
    if (grids.size() <= few_grids) return inventory_.place_of(grid);
    for (std::size_t place = places_.size(); place < grids.size(); ++place)
      places_.emplace(grids[place].grid.get(), static_cast<int>(place));
    const auto found = places_.find(&grid);
    return found != places_.end() ? found->second : -1;
  }

  void add(const GridRef& grid, bool written) {
    const int place = place_of(*grid);
    note(place);
    if (place >= 0) {
      inventory_.grids[place].written |= written;
      return;
    }
    inventory_.grids.push_back({grid, written});
    const Addressing& layout = grid->layout;
    note(grid->cell_bytes, grid->shape.rank, layout.offset, layout.cells, layout.aligned_width,
         layout.base_alignment, layout.is_blocked());
    if (layout.is_blocked()) note(layout.blocks);
    note_text(grid->name);
    for (int axis = 0; axis < grid->shape.rank; ++axis)
      note(grid->shape[axis], layout.strides[axis]);
    if (grid->shape.rank == 0) return;
    if (immediate_) for_each_word_of_rules(*grid, [this](std::uint64_t word) { note(word); });
    grid->for_each_boundary_value([this](const View& value) { add(value, false); });
  }

  /// Notes a reference back to the object if it has been met already.
  bool seen_before(const void* object, bool may_be_shared) {
    const std::uint32_t position = objects_++;
    if (may_be_shared) {
      const auto [entry, is_new] = shared_.emplace(object, position);
      if (!is_new) {
        note(true, entry->second);
        return true;
      }
    }
    note(false);
    return false;
  }

  template <class... Value>
  void note(const Value&... values) {
    static_assert((std::has_unique_object_representations_v<Value> && ...));
    if (!immediate_) return;
    std::array<char, (sizeof(Value) + ...)> bytes;
    char* next = bytes.data();
    ((next = std::copy_n(reinterpret_cast<const char*>(&values), sizeof(Value), next)), ...);
    inventory_.key.append(bytes.data(), bytes.size());
  }

  void note_text(const std::string& text) {
    note(text.size());
    if (immediate_) inventory_.key += text;
  }

  Inventory& inventory_;
  bool immediate_;
  Where where_;
  std::uint32_t objects_ = 0;
  std::size_t nodes_ = 0;
  std::unordered_set<const Recording*> called_;
  std::unordered_map<const Grid*, int> places_;
  std::unordered_map<const void*, std::uint32_t> shared_;
};

}  // namespace

int Inventory::place_of(const Grid& grid) const {
  for (std::size_t place = 0; place < grids.size(); ++place) {
    if (grids[place].grid.get() == &grid) return static_cast<int>(place);
  }
  return -1;
}

std::string key_of(const GridRef& grid) {
  Inventory inventory;
  Walk(inventory, true).add(grid);
  return std::move(inventory.key);
}

Inventory inventory_of_program(std::span<const Statement> statements) {
  Inventory inventory;
  Walk(inventory, false).add(statements);
  return inventory;
}

void for_each_view(std::span<const Statement> statements, Callback<void(const View&)> visit) {
  Inventory unused;
  Walk walk(unused, false);
  walk.visit_view = visit;
  walk.add(statements);
}

Inventory inventory_of_immediate(std::span<const Statement> statements) {
  Inventory inventory;
  inventory.key.reserve(typical_key_bytes);
  Walk(inventory, true).add(statements);
  return inventory;
}

}  // namespace heddle::detail
