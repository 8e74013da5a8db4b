// What is known about an integer or bool value, in every lane and wherever it is used.
#pragma once

#include <heddle/elements/op.hpp>
#include <span>

#include "elements/types.hpp"

namespace heddle::detail {

/// Holds any value of any integer type.
__extension__ using Wide = __int128;

struct Facts {
  Wide low = 0;
  Wide high = 0;
  int zero_bits = 0;  // the value is a multiple of two to this power

  bool within(const Facts& other) const { return low >= other.low && high <= other.high; }
  bool contains(Wide value) const { return low <= value && value <= high; }
  bool is_multiple_of(std::int64_t power_of_two) const {
    return zero_bits >= std::countr_zero(static_cast<std::uint64_t>(power_of_two));
  }
};

Facts facts_of_type(Type type);
Facts facts_of_literal(Type type, std::uint64_t literal);

/// Of the mathematical result, before it wraps into `type`. If that is unknown, of `type` itself.
Facts derive_facts(Op op, Type type, std::span<const Facts> operands);

}  // namespace heddle::detail
