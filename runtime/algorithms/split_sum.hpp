#pragma once

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms {

/// A floating sum that cannot overflow on the way. A block's terms may exceed the type's range even
/// if every sum from the array's start is within it, so the huge ones are summed apart and scaled
/// down. Scaling all of them would lose the tiny ones.
struct SplitSum {
  Value ordinary;
  Value huge;

  static SplitSum zero(Type type) { return {Value(0).as(type), Value(0).as(type)}; }
  static SplitSum of(const Value& term) {
    const double scale = scale_of(term.type());
    const Value is_ordinary =
        Value(make_op(Op::fabs, term.type(), term.node())) < constant(term, scale);
    return {choose(is_ordinary, term, 0), choose(is_ordinary, 0, term * constant(term, 1 / scale))};
  }
  Value joined() const { return huge * constant(huge, scale_of(huge.type())) + ordinary; }

  friend SplitSum operator+(const SplitSum& a, const SplitSum& b) {
    return {a.ordinary + b.ordinary, a.huge + b.huge};
  }
  friend SplitSum operator-(const SplitSum& a, const SplitSum& b) {
    return {a.ordinary - b.ordinary, a.huge - b.huge};
  }

 private:
  static double scale_of(Type type) { return type == Type::f32 ? 0x1p64 : 0x1p512; }
  static Value constant(const Value& like, double value) {
    return make_constant(like.type(), Number(value));
  }
};

}  // namespace heddle::detail::algorithms
