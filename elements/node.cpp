#include "elements/node.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "elements/domain.hpp"
#include "elements/fail.hpp"
#include "elements/scopes.hpp"

namespace heddle::detail {
namespace {

bool drop_reference(const Node* node) {
  return node->references.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

NodeRef make_unary(Op op, Type type, NodeRef operand, std::uint64_t bits = 0) {
  auto node = new_node(op, type, bits);
  add_operand(*node, std::move(operand));
  return share(std::move(node));
}

/// Rounding twice could round a double that is near a tie the wrong way. An inexact float with its
/// last bit set keeps enough to round once.
NodeRef float_for_half(const NodeRef& value) {
  if (value->type != Type::f64) return make_convert(Type::f32, value);
  const NodeRef truncated = make_convert(Type::f32, value, Rounding::zero);
  const NodeRef inexact =
      make_op(Op::not_equal, Type::boolean, make_convert(Type::f64, truncated), value);
  return make_op(Op::bit_cast, Type::f32,
                 make_op(Op::bit_or, Type::u32, make_op(Op::bit_cast, Type::u32, truncated),
                         make_convert(Type::u32, inexact)));
}

}  // namespace

void retain(const Node* node) noexcept { node->references.fetch_add(1, std::memory_order_relaxed); }

void release(const Node* node) noexcept {
  if (!drop_reference(node)) return;
  // Dead nodes wait in a list threaded through `bits`, so a long chain needs no recursion.
  auto* dead = const_cast<Node*>(node);
  dead->bits = 0;
  while (dead != nullptr) {
    Node* const current = dead;
    dead = std::bit_cast<Node*>(static_cast<std::uintptr_t>(current->bits));
    for (NodeRef& operand : current->operands) {
      auto* below = const_cast<Node*>(operand.detach());
      if (drop_reference(below)) {
        below->bits = std::bit_cast<std::uintptr_t>(dead);
        dead = below;
      }
    }
    delete current;
  }
}

std::unique_ptr<Node> new_node(Op op, Type type, std::uint64_t bits) {
  auto node = std::make_unique<Node>();
  node->op = op;
  node->type = type;
  node->bits = bits;
  return node;
}

void add_operand(Node& node, NodeRef operand) {
  if (node.shaped == nullptr) {
    node.shaped = operand->shaped;
  } else if (const View* other = operand->shaped) {
    check_same_place(*node.shaped, *other);
    if (other->shape != node.shaped->shape) {
      fail("shapes differ: {} against {}; take views of one shape, with view(low, high)",
           describe(*node.shaped), describe(*other));
    }
    if (other->staggering && !node.shaped->staggering) node.shaped = other;
  }
  if (operand->origin != reads_nothing && operand->origin != node.origin) {
    node.origin = node.origin == reads_nothing ? operand->origin : several_origins;
  }
  if (std::fabs(operand->misfit) > std::fabs(node.misfit)) {
    node.misfit = operand->misfit;
    node.misfit_type = operand->misfit_type;
  }
  node.has_read = node.has_read || operand->has_read;
  check_in_scope(operand->scope);
  node.scope = std::max(node.scope, operand->scope);
  node.operands.push_back(std::move(operand));
}

NodeRef make_number(Type type, Number value) {
  return share(new_node(Op::number, type, literal_of(type, value)));
}

NodeRef make_constant(Type type, Number value) {
  return share(new_node(Op::constant, type, literal_of(type, value)));
}

NodeRef make_argument(Type type) {
  auto node = new_node(Op::number, type);
  node->is_argument = true;
  return share(std::move(node));
}

void set_argument(const NodeRef& argument, Number value) {
  const_cast<Node&>(*argument).bits = literal_of(argument->type, value);
}

NodeRef make_op(Op op, Type result, NodeRef a, NodeRef b, NodeRef c) {
  // A driver's pow is not rounded as the product is, so it would not cancel one.
  if ((op == Op::pow || op == Op::pown) && is_literal(b->op) && !b->is_argument &&
      double_of(number_of(b->type, b->bits)) == 2) {
    return make_op(Op::multiply, result, a, a);
  }
  auto node = new_node(op, result);
  for (NodeRef* operand : {&a, &b, &c}) {
    if (*operand) add_operand(*node, std::move(*operand));
  }
  return share(std::move(node));
}

NodeRef make_convert(Type result, NodeRef value, Rounding rounding, bool saturate) {
  const Type from = value->type;
  if (result == Type::f16) {
    if (rounding != Rounding::usual && rounding != Rounding::nearest) {
      fail("cast<half> only rounds to nearest");
    }
    return make_unary(Op::from_half, Type::f32,
                      make_unary(Op::to_half, Type::u16, float_for_half(value)));
  }
  if (result == from) return value;
  if (result == Type::boolean) {
    return make_op(Op::not_equal, result, std::move(value), make_constant(from, {}));
  }
  const bool exact = from == Type::boolean || (is_integer(from) && is_integer(result)) ||
                     (is_floating(result) && size_of(from) < size_of(result));
  const Rounding usual = is_floating(result) ? Rounding::nearest : Rounding::zero;
  const Conversion conversion{exact || rounding == usual ? Rounding::usual : rounding,
                              is_integer(result) && (saturate || is_floating(from))};
  return make_unary(Op::convert, result, std::move(value), conversion.packed());
}

NodeRef make_shift(NodeRef value, std::span<const std::int64_t> offsets) {
  if (value->scope != 0) {
    fail("a work-item's value cannot be shifted: change the subscript, as in a[i + 1]");
  }
  if (value->shaped == nullptr) return value;
  if (std::ssize(offsets) != value->shaped->shape.rank) {
    fail("the shift {} has {} offsets, but {} has {} axes", describe(offsets), offsets.size(),
         describe(*value->shaped), value->shaped->shape.rank);
  }
  if (std::ranges::any_of(offsets, [](auto d) { return d < -max_offset || d > max_offset; })) {
    fail("the shift {} is too large: the limit is {} cells", describe(offsets), max_offset);
  }
  Coordinates all{};
  std::ranges::copy(offsets, all.begin());
  if (all == Coordinates{}) return value;
  auto node = new_node(Op::shift, value->type);
  node->payload = all;
  add_operand(*node, std::move(value));
  return share(std::move(node));
}

NodeRef retype(Type type, const NodeRef& untyped) {
  std::unordered_map<const Node*, NodeRef> rebuilt;
  const auto done = [&](const Node& node) { return rebuilt.contains(&node); };
  const auto is_arithmetic = [](Op op) { return op >= Op::negate && op <= Op::divide; };
  std::vector<const Node*> pending{untyped.get()};
  while (!pending.empty()) {
    const Node& node = *pending.back();
    const bool is_open = node.op == Op::select || is_arithmetic(node.op);
    // The condition of a select has its own types, and stays as it is.
    const std::span<const NodeRef> operands =
        std::span(node.operands.data(), node.operands.size())
            .subspan(is_open ? std::size_t{node.op == Op::select} : node.operands.size());
    const auto missing = std::ranges::find_if(operands, [&](auto& each) { return !done(*each); });
    if (missing != operands.end()) {
      pending.push_back(missing->get());
      continue;
    }
    pending.pop_back();
    if (is_literal(node.op)) {
      rebuilt[&node] = make_host_number(
          type, node.written() != 0 ? Number(node.written()) : number_of(node.type, node.bits));
    } else if (!is_open) {
      rebuilt[&node] = make_convert(type, NodeRef(&node));
    } else {
      if (type == Type::boolean && node.op != Op::select) {
        fail("arithmetic does not give a bool: compare with 0, or use cast<bool>()");
      }
      auto copy = new_node(node.op, type);
      if (node.op == Op::select) add_operand(*copy, node.operands[0]);
      for (const NodeRef& operand : operands) add_operand(*copy, rebuilt[operand.get()]);
      rebuilt[&node] = share(std::move(copy));
    }
  }
  return rebuilt[untyped.get()];
}

}  // namespace heddle::detail
