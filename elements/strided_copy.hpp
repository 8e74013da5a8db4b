#pragma once

#include <array>
#include <cstring>

#include "elements/types.hpp"

namespace heddle::detail {

/// A copy of a known size is one move, where any other is a call.
template <std::size_t Bytes>
void copy_each(std::byte* to, std::int64_t to_step, const std::byte* from, std::int64_t from_step,
               std::int64_t count) {
  for (std::int64_t k = 0; k < count; ++k)
    std::memcpy(to + k * to_step, from + k * from_step, Bytes);
}

/// Copies `count` numbers of a type between two arrays, whose steps are in bytes.
inline void copy_strided(Type type, std::byte* to, std::int64_t to_step, const std::byte* from,
                         std::int64_t from_step, std::int64_t count) {
  constexpr std::array copiers{copy_each<1>, copy_each<2>, copy_each<4>, copy_each<8>};
  copiers[std::countr_zero(static_cast<unsigned>(size_of(type)))](to, to_step, from, from_step,
                                                                  count);
}

}  // namespace heddle::detail
