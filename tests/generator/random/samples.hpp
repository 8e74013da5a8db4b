// Values to compute with. For half they are floats that a half holds.
#pragma once

#include "dice.hpp"
#include "host_memory.hpp"

namespace heddle::oracle {

inline constexpr std::array all_types{Type::boolean, Type::i8,  Type::u8,  Type::i16,
                                      Type::u16,     Type::i32, Type::u32, Type::i64,
                                      Type::u64,     Type::f16, Type::f32, Type::f64};

/// Where operations and conversions change their behaviour: limits, ties, zeros, NaN.
const std::vector<Bits>& edge_values(Type stored);
/// Finite, and of modest size if it is floating.
Bits ordinary_value(Dice& dice, Type stored);
/// Mostly ordinary values.
Cells random_cells(Dice& dice, Type stored, std::int64_t count);
Cells cells_of(Type stored, std::span<const Bits> values);

}  // namespace heddle::oracle
