// Kernels written for one work-item. The items of a group take turns, each up to its next barrier.
#include <stdexcept>

#include "interpreter.hpp"

namespace heddle::oracle {
namespace {

/// An element is absent until it is written.
using ScratchMemory = std::map<std::pair<const Scratch*, std::int64_t>, Bits>;

struct Group {
  HostMemory& memory;
  History& history;
  std::int64_t step;
  Coordinates id;
  /// Those of a whole-field expression, which may throw the value away.
  bool reads_may_stray = false;
  ScratchMemory local = {};
};

Bits after_atomic(AtomicKind kind, Type type, Bits old, Bits expected, Bits value) {
  switch (kind) {
    case AtomicKind::add: return compute(Op::add, type, {old, value});
    case AtomicKind::min: return compute(Op::min, type, {old, value});
    case AtomicKind::max: return compute(Op::max, type, {old, value});
    case AtomicKind::bit_and: return old & value;
    case AtomicKind::bit_or: return old | value;
    case AtomicKind::bit_xor: return old ^ value;
    case AtomicKind::compare_exchange: return old == expected ? value : old;
    default: return value;
  }
}

class Item {
 public:
  Item(Group& group, const Coordinates& id, const Actions& body)
      : group_(group), id_(id), blocks_{{&body}} {}

  /// Returns the barrier at which the item waits, or null when it has ended.
  const Node* resume() {
    while (!blocks_.empty()) {
      Block& block = blocks_.back();
      if (block.next == block.actions->size()) {
        finish_block();
        continue;
      }
      const Action& action = (*block.actions)[block.next++];
      switch (action.kind) {
        case Action::Kind::evaluate:
          if (action.node->op == Op::barrier) return action.node.get();
          access(*action.node);
          break;
        case Action::Kind::branch:
          blocks_.push_back({value_of(*action.node) != 0 ? &action.body : &action.otherwise});
          break;
        case Action::Kind::loop: start_loop(action); break;
        case Action::Kind::jump: jump(action.jump); break;
      }
    }
    return nullptr;
  }

 private:
  struct Block {
    const Actions* actions;
    std::size_t next = 0;
    bool is_loop = false;
    const Node* counter = nullptr;
    __int128_t count = 0, end = 0, step = 0;
  };

  void start_loop(const Action& action) {
    Block block{.actions = &action.body, .is_loop = true, .counter = action.node.get()};
    if (action.node) {
      block.count = index_of(*action.node, 0);
      block.end = index_of(*action.node, 1);
      block.step = index_of(*action.node, 2);
    }
    blocks_.push_back(block);
    start_iteration();
  }

  void start_iteration() {
    Block& block = blocks_.back();
    block.next = 0;
    if (block.counter == nullptr) return;
    pinned_[block.counter] = static_cast<Bits>(block.count);
    const bool goes_on =
        (block.step > 0 && block.count < block.end) || (block.step < 0 && block.count > block.end);
    if (!goes_on) blocks_.pop_back();
  }

  void finish_block() {
    if (!blocks_.back().is_loop) return blocks_.pop_back();
    blocks_.back().count += blocks_.back().step;
    start_iteration();
  }

  void jump(Jump jump) {
    if (jump == Jump::return_item) return blocks_.clear();
    while (!blocks_.back().is_loop) blocks_.pop_back();
    if (jump == Jump::break_loop) return blocks_.pop_back();
    finish_block();
  }

  void access(const Node& node) {
    const std::size_t count = node.operands.size();
    if (node.op == Op::load) {
      pinned_[&node] = group_.reads_may_stray && strays(node) ? 0 : load(node);
    } else if (node.op == Op::store) {
      store(node, value_of(*node.operands.back()));
    } else if (node.op == Op::atomic) {
      const Bits old = pinned_[&node] = load(node);
      store(node,
            after_atomic(static_cast<AtomicKind>(node.bits), node.type, old,
                         value_of(*node.operands[count - 2]), value_of(*node.operands[count - 1])));
    } else {
      throw std::logic_error("printf and raw text cannot be interpreted");
    }
  }

  bool strays(const Node& node) {
    const Shape bounds = node.bounds();
    for (int axis = 0; axis < bounds.rank && !node.is_sound(); ++axis) {
      if (index_of(node, axis) < 0 || index_of(node, axis) >= bounds[axis]) return true;
    }
    return false;
  }

  Bits load(const Node& node) {
    const Scratch* scratch = node.scratch();
    if (scratch == nullptr) return group_.memory.load(**node.view(), cell_of(node));
    if (scratch->kind == ScratchKind::table) return scratch->entries[element_of(node)];
    const auto found = memory_of(*scratch).find({scratch, element_of(node)});
    if (found == memory_of(*scratch).end()) throw std::out_of_range("an element was never written");
    return found->second;
  }

  void store(const Node& node, Bits value) {
    const Scratch* scratch = node.scratch();
    if (scratch == nullptr) return group_.memory.store(**node.view(), cell_of(node), value);
    if (scratch->stored == Type::f16) {
      value = decode_half(encode_half(exact_value(Type::f32, value)));
    }
    memory_of(*scratch)[{scratch, element_of(node)}] = value;
  }

  ScratchMemory& memory_of(const Scratch& scratch) {
    return scratch.kind == ScratchKind::local_array ? group_.local : private_;
  }

  std::int64_t element_of(const Node& node) {
    const Scratch& scratch = *node.scratch();
    return scratch.kind == ScratchKind::variable ? 0 : subscript_of(node, 0, scratch.size);
  }

  Coordinates cell_of(const Node& node) {
    const Shape& shape = (*node.view())->shape;
    Coordinates cell{};
    for (int axis = 0; axis < shape.rank; ++axis)
      cell[axis] = subscript_of(node, axis, shape[axis]);
    return cell;
  }

  std::int64_t subscript_of(const Node& node, int axis, std::int64_t extent) {
    const std::int64_t i = index_of(node, axis);
    if (i < 0 || i >= extent) throw std::out_of_range("a subscript is out of range");
    return i;
  }

  std::int64_t index_of(const Node& node, int operand) {
    return static_cast<std::int64_t>(value_of(*node.operands[operand]));
  }

  Bits value_of(const Node& node) {
    switch (node.op) {
      case Op::constant:
      case Op::number: return node.bits;
      case Op::read: return group_.history.at(node.bits).read(**node.view(), {});
      case Op::step_index: return group_.step;
      case Op::item_id: return id_[node.bits];
      case Op::group_id: return group_.id[node.bits];
      case Op::counter:
      case Op::load:
      case Op::atomic: return pinned_.at(&node);
      default: break;
    }
    Arguments arguments{};
    Bits* next = arguments.data();
    for (const NodeRef& operand : node.operands) *next++ = value_of(*operand);
    return compute(node, arguments);
  }

  Group& group_;
  Coordinates id_;
  std::vector<Block> blocks_;
  std::map<const Node*, Bits> pinned_;
  ScratchMemory private_;
};

void run_together(std::vector<Item>& items) {
  for (bool waiting = true; waiting;) {
    const Node* barrier = items.front().resume();
    for (Item& item : std::span(items).subspan(1)) {
      if (item.resume() != barrier) throw std::logic_error("only some items reach a barrier");
    }
    waiting = barrier != nullptr;
  }
}

}  // namespace

void run_items(const ItemKernel& kernel, HostMemory& memory, History& history, std::int64_t step) {
  Shape counts{kernel.rank};
  for (int axis = 0; axis < kernel.rank; ++axis) {
    counts.extents[axis] = static_cast<std::int64_t>(kernel.counts[axis]->bits);
  }
  for (std::int64_t i = 0; i < counts.cells(); ++i) {
    Group group{memory, history, step, cell_at(counts, i), kernel.handover != nullptr};
    std::vector<Item> items;
    if (!kernel.group_size) items.emplace_back(group, group.id, kernel.body);
    for (std::int64_t k = 0; kernel.group_size && k < kernel.group_size->cells(); ++k) {
      items.emplace_back(group, cell_at(*kernel.group_size, k), kernel.body);
    }
    run_together(items);
  }
}

}  // namespace heddle::oracle
