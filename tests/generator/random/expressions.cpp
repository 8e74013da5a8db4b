#include "expressions.hpp"

namespace heddle::oracle {
namespace {

bool gives_bool(Op op) { return is_comparison(op) || (op >= Op::isfinite && op <= Op::signbit); }

bool fits_in(const Node& node, int& budget) {
  if (--budget < 0) return false;
  if (!is_elementwise(node.op) && node.op != Op::shift && (node.op != Op::load || node.scope != 0))
    return true;
  for (const NodeRef& operand : node.operands) {
    if (!fits_in(*operand, budget)) return false;
  }
  return true;
}

/// It may lie out of range only if `may_stray`.
NodeRef random_subscript(Dice& dice, const NodeRef& key, std::int64_t extent, bool may_stray) {
  if (dice.percent(20)) return index_number(dice.between(0, extent - 1));
  if (key->shaped != nullptr && dice.percent(30)) {
    const int axis = dice.below(key->shaped->shape.rank);
    const NodeRef cell = make_coordinate(std::make_shared<const View>(*key->shaped), axis);
    if (may_stray) return operation(Op::subtract, {cell, index_number(dice.between(-2, 2))});
    // A shift may move it anywhere.
    return operation(Op::max,
                     {operation(Op::min, {cell, index_number(extent - 1)}), index_number(0)});
  }
  const NodeRef scaled =
      is_floating(key->type) ? operation(Op::multiply, {key, number(key->type, 64)}) : key;
  const NodeRef whole = make_convert(Type::i64, scaled);
  if (may_stray)
    return dice.percent(30) ? whole : operation(Op::modulo, {whole, index_number(2 * extent)});
  const NodeRef positive = operation(Op::bit_and, {whole, index_number(0xFFFFF)});
  return operation(Op::modulo, {positive, index_number(extent)});
}

}  // namespace

NodeRef operation(Op op, std::initializer_list<NodeRef> operands) {
  std::array<NodeRef, 3> all;
  std::copy(operands.begin(), operands.end(), all.begin());
  Type type = all[op == Op::select ? 1 : 0]->type;
  if (gives_bool(op)) type = Type::boolean;
  if (op == Op::ilogb) type = Type::i32;
  return make_op(op, type, all[0], all[1], all[2]);
}

NodeRef number(Type type, Exact value) {
  return make_number(type, number_of(type, rounded(type, value)));
}

bool Expressions::is_small(const Node& node) {
  int budget = 30;
  return fits_in(node, budget);
}

NodeRef Expressions::value(Type type, int depth) {
  if (depth <= 0 || dice_.percent(10)) return adapt(type, leaf());
  --depth;
  if (dice_.percent(10)) return finish(adapt(type, value(any_type(), depth)));
  if (dice_.percent(10)) {
    return finish(operation(Op::select,
                            {condition(depth), value(type, depth), value_or_literal(type, depth)}));
  }
  if (type == Type::boolean) return finish(condition(depth));
  return finish(is_floating(type) ? real(type, depth) : integer(type, depth));
}

NodeRef Expressions::bounded_value(Type type, int depth) {
  NodeRef free = value(type, depth);
  if (!is_floating(type) || dice_.percent(40)) return free;
  const NodeRef modest = operation(Op::less, {operation(Op::fabs, {free}), number(type, 500)});
  return operation(Op::select, {modest, free, value(type, 0)});
}

NodeRef Expressions::orderless_value(Type type, int depth) {
  if (!is_floating(type)) return value(type, depth);
  const NodeRef whole = operation(Op::modulo, {value(Type::i32, depth), number(Type::i32, 61)});
  return operation(Op::multiply, {make_convert(type, whole), number(type, 0.25)});
}

NodeRef Expressions::adapt(Type type, NodeRef node) {
  const Type from = node->type;
  if (from == type || from == Type::boolean) return make_convert(type, node);
  if (dice_.percent(15)) {
    const bool saturate = dice_.percent(50);
    return make_convert(type, node, rounding(), saturate);
  }
  if (type == Type::boolean && is_floating(from)) return operation(Op::less, {node, literal(from)});
  if (type == Type::boolean) {
    node = operation(Op::bit_and, {node, number(from, dice_.pick({1, 2, 4}))});
  } else if (is_integer(from) && is_floating(type)) {
    node = operation(Op::modulo, {node, number(from, dice_.pick({7, 13, 16, 29}))});
  } else if (is_floating(from) && is_integer(type)) {
    node = make_convert(Type::i32, operation(Op::multiply, {node, number(from, 64)}), rounding());
  }
  return make_convert(type, node);
}

NodeRef Expressions::blend(const NodeRef& a, NodeRef b) {
  const Op op = a->type == Type::boolean ? Op::bit_xor : dice_.pick({Op::add, Op::subtract});
  return operation(op, {a, adapt(a->type, std::move(b))});
}

NodeRef Expressions::literal(Type type) {
  Bits bits = ordinary_value(dice_, type);
  if (dice_.percent(15)) bits = rounded(type, dice_.pick({-1, 0, 1, 2}));
  if (dice_.percent(is_floating(type) ? 2 : 10)) bits = dice_.pick(edge_values(type));
  return (dice_.percent(25) ? make_constant : make_number)(type, number_of(type, bits));
}

NodeRef Expressions::maybe_looked_up(const NodeRef& key, int chance,
                                     std::span<const ViewRef> fields) {
  Dice dice = dice_.aside();
  if (!world_.lookup || !dice.percent(chance)) return key;
  ViewRef field = fields.empty() || dice.percent(30) ? world_.lookup : dice.pick(fields);
  if (field->shape.cells() == 0) return key;
  Shape bounds = field->shape;
  if (dice.percent(30)) {
    for (int axis = 0; axis < bounds.rank; ++axis)
      bounds.extents[axis] = dice.between(1, bounds[axis]);
    field = random_view(dice, field, bounds, {}, 100);
  }
  const bool is_table = bounds.rank == 1 && bounds[0] < 100 && dice.percent(40);
  // In a for_each, only guards keep such a load inside the memory.
  const bool may_stray = dice.percent(40) && current_scope() == 0;
  std::vector<NodeRef> subscripts;
  NodeRef fits = number(Type::boolean, 1);
  for (const std::int64_t extent : bounds.used()) {
    const NodeRef& at = subscripts.emplace_back(random_subscript(dice, key, extent, may_stray));
    fits =
        operation(Op::bit_and,
                  {operation(Op::bit_and, {fits, operation(Op::less, {at, index_number(extent)})}),
                   operation(Op::less_equal, {index_number(0), at})});
  }
  const Type stored = stored_type(field);
  NodeRef found =
      is_table ? record_load(make_table(stored, random_cells(dice, stored, bounds[0])), subscripts)
               : record_load(field, subscripts);
  return may_stray ? operation(Op::select, {fits, found, number(found->type, 1)}) : found;
}

NodeRef Expressions::without_negative_zero(const NodeRef& node) {
  return is_floating(node->type) ? operation(Op::add, {node, number(node->type, 0)}) : node;
}

NodeRef Expressions::condition(int depth) {
  const Type type = any_type();
  if (type == Type::boolean || (depth > 0 && dice_.percent(25))) {
    const NodeRef first = value(Type::boolean, depth);
    if (dice_.percent(20)) return operation(Op::bit_not, {first});
    const Op op = dice_.pick({Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_xor, Op::equal,
                              Op::not_equal, Op::less, Op::less_equal, Op::min, Op::max});
    return operation(op, {first, value(Type::boolean, depth)});
  }
  const NodeRef first = value(type, depth);
  if (dice_.percent(75)) {
    const Op op = dice_.pick({Op::less, Op::less_equal});
    const NodeRef second = value_or_literal(type, depth);
    return dice_.percent(50) ? operation(op, {first, second}) : operation(op, {second, first});
  }
  const Op equality = dice_.pick({Op::equal, Op::not_equal});
  if (is_integer(type)) {
    return operation(equality, {operation(Op::modulo, {first, number(type, 3)}), number(type, 1)});
  }
  switch (dice_.below(4)) {
    case 0:
      return operation(dice_.pick({Op::isfinite, Op::isinf, Op::isnan, Op::isnormal}), {first});
    case 1: return operation(Op::signbit, {not_nan(first)});
    default: return operation(equality, {operation(Op::floor, {first}), number(type, 0)});
  }
}

NodeRef Expressions::integer(Type type, int depth) {
  const auto binary = [&](std::initializer_list<Op> choices) {
    const Op op = dice_.pick(choices);
    if (dice_.percent(10)) return operation(op, {literal(type), value(type, depth)});
    return operation(op, {value(type, depth), value_or_literal(type, depth)});
  };
  switch (dice_.below(16)) {
    case 0: {
      const Op op = dice_.pick({Op::negate, Op::negate, Op::bit_not, Op::clz, Op::popcount});
      return operation(op, {value(type, depth)});
    }
    case 1: return operation(Op::add, {quotient(type, depth), value(type, 0)});
    case 2: return quotient(type, depth);
    case 3: return binary({Op::shift_left, Op::shift_right, Op::rotate});
    case 4: return binary({Op::add_sat, Op::sub_sat, Op::hadd, Op::rhadd, Op::mul_hi});
    case 5: return binary({Op::min, Op::max});
    case 6: return binary({Op::bit_and, Op::bit_or});
    case 7: {
      const Type other = any_type();
      if (size_of(other) != size_of(type) || other == Type::boolean) break;
      return make_op(Op::bit_cast, type, not_nan(value(other, depth)));
    }
    case 8:
      if (dice_.percent(70)) break;
      return operation(Op::mad_sat, {value(type, depth), literal(type), value(type, 0)});
    default: break;
  }
  return binary({Op::add, Op::add, Op::subtract, Op::multiply, Op::bit_xor});
}

NodeRef Expressions::quotient(Type type, int depth) {
  const Op op = dice_.pick({Op::divide, Op::modulo});
  const NodeRef dividend = value(type, depth);
  if (dice_.percent(50)) {
    const int divisor = dice_.pick({1, 2, 3, 4, 7, 16, 100});
    const bool negative = is_signed(type) && dice_.percent(30);
    return operation(op, {dividend, number(type, negative ? -divisor : divisor)});
  }
  // A division by zero is computed, so it must not trap, but its value is not used.
  const NodeRef divisor = value(type, depth);
  return operation(Op::select, {operation(Op::equal, {divisor, number(type, 0)}), dividend,
                                operation(op, {dividend, divisor})});
}

NodeRef Expressions::real(Type type, int depth) {
  const auto next = [&] { return value(type, depth); };
  const auto magnitude = [&] { return operation(Op::fabs, {next()}); };
  switch (dice_.below(16)) {
    case 0: return operation(Op::negate, {next()});
    case 1: {
      const Op op = dice_.pick({Op::floor, Op::ceil, Op::trunc, Op::rint, Op::round, Op::fabs});
      return operation(op, {next()});
    }
    case 2: return operation(Op::sqrt, {dice_.percent(95) ? magnitude() : next()});
    case 3:
      return operation(Op::divide, {next(), operation(Op::add, {magnitude(), number(type, 0.3)})});
    case 4: return operation(Op::divide, {next(), value_or_literal(type, depth)});
    case 5: {
      const Op op = dice_.pick({Op::min, Op::max, Op::min, Op::max, Op::fmin, Op::fmax});
      return without_negative_zero(operation(op, {next(), value_or_literal(type, depth)}));
    }
    case 6:
      if (dice_.percent(30)) return make_convert(type, make_convert(Type::f16, next()));
      if (dice_.percent(30)) return operation(Op::copysign, {next(), not_nan(next())});
      return operation(Op::fma, {next(), value_or_literal(type, 0), next()});
    case 7:
    case 8: return product(type, depth);
    default: break;
  }
  const Op op = dice_.pick({Op::add, Op::subtract});
  const auto term = [&] { return dice_.percent(25) ? product(type, depth) : next(); };
  return operation(op, {term(), dice_.percent(15) ? literal(type) : term()});
}

NodeRef Expressions::product(Type type, int depth) {
  if (!world_.fma) {
    return operation(Op::multiply, {value(type, depth), value_or_literal(type, depth - 1)});
  }
  // Factors with half the digits have an exact product, so fusing it changes nothing.
  const auto factor = [&] {
    const Type narrow = type == Type::f64 ? Type::f32 : Type::f16;
    return make_convert(type, make_convert(narrow, value(type, depth - 1)));
  };
  return operation(
      Op::multiply,
      {factor(), dice_.percent(50) ? factor() : number(type, dice_.between(-20, 20) / 8.0L)});
}

NodeRef Expressions::value_or_literal(Type type, int depth) {
  return dice_.percent(25) ? literal(type) : value(type, depth);
}

NodeRef Expressions::not_nan(const NodeRef& node) {
  if (!is_floating(node->type)) return node;
  return operation(Op::select, {operation(Op::isnan, {node}), number(node->type, 1), node});
}

Rounding Expressions::rounding() {
  if (dice_.percent(70)) return Rounding::usual;
  return dice_.pick({Rounding::nearest, Rounding::zero, Rounding::up, Rounding::down});
}

}  // namespace heddle::oracle
