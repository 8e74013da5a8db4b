#include "samples.hpp"

#include <cmath>
#include <set>

namespace heddle::oracle {
namespace {

Bits nearest_stored(Type stored, Exact value) {
  return stored == Type::f16 ? decode_half(encode_half(value)) : rounded(stored, value);
}

template <class Real>
std::set<Bits> floating_edges(Type stored) {
  using Limits = std::numeric_limits<Real>;
  std::set<Bits> values{nearest_stored(stored, Limits::quiet_NaN())};
  // The last rows straddle the limits of half and the integers, and ties of half and float.
  for (const Exact magnitude : std::initializer_list<Exact>{0,
                                                            Limits::denorm_min(),
                                                            Limits::min(),
                                                            Limits::max(),
                                                            Limits::infinity(),  //
                                                            0.1L,
                                                            0.5L - Limits::epsilon() / 4,
                                                            0.5,
                                                            0.75,
                                                            1,
                                                            1.5,
                                                            2,
                                                            2.5,
                                                            3,
                                                            10.25,
                                                            100,
                                                            1e-5L,
                                                            127.5,
                                                            255.5,
                                                            32767.5,
                                                            65519,
                                                            65520,
                                                            0x1p31L - 0.5L,
                                                            0x1p32L,
                                                            0x1p63L,
                                                            0x1p64L,  //
                                                            0x1p-25L,
                                                            1 + 0x1p-11L,
                                                            1 + 0x1p-11L + 0x1p-40L,
                                                            1 + 0x1p-24L,
                                                            0x1p23L + 1}) {
    values.insert({nearest_stored(stored, magnitude), nearest_stored(stored, -magnitude)});
  }
  return values;
}

std::set<Bits> integer_edges(Type type) {
  std::set<Bits> values;
  const auto add = [&](Bits value) {
    values.insert({wrap_literal(type, value), wrap_literal(type, 0 - value)});
  };
  for (const Bits small : {0, 1, 2, 3, 7, 8, 33, 64, 200}) add(small);
  for (const int power : {7, 8, 15, 16, 24, 31, 32, 53, 63}) {
    for (const int beside : {-1, 0, 1}) add((Bits{1} << power) + beside);
  }
  // Just above a tie of float, by less than a double can tell.
  add((Bits{1} << 60) + (Bits{1} << 36) + 1);
  return values;
}

}  // namespace

const std::vector<Bits>& edge_values(Type stored) {
  static std::map<Type, std::vector<Bits>> known;
  std::vector<Bits>& values = known[stored];
  if (values.empty()) {
    const std::set<Bits> edges = !is_floating(stored)  ? integer_edges(stored)
                                 : stored == Type::f64 ? floating_edges<double>(stored)
                                                       : floating_edges<float>(stored);
    values.assign(edges.begin(), edges.end());
  }
  return values;
}

Bits ordinary_value(Dice& dice, Type stored) {
  if (is_floating(stored)) {
    if (dice.percent(25)) return nearest_stored(stored, dice.between(-32, 32) / 8.0L);
    return nearest_stored(stored, static_cast<std::int64_t>(dice.bits()) * 0x1p-61L);
  }
  if (dice.percent(50)) return wrap_literal(stored, dice.bits());
  return wrap_literal(stored, dice.between(is_signed(stored) ? -50 : 0, 100));
}

Cells random_cells(Dice& dice, Type stored, std::int64_t count) {
  const int edge_chance = dice.pick({0, 0, 0, 5});
  std::vector<Bits> values(count);
  for (Bits& value : values) {
    value =
        dice.percent(edge_chance) ? dice.pick(edge_values(stored)) : ordinary_value(dice, stored);
  }
  return cells_of(stored, values);
}

Cells cells_of(Type stored, std::span<const Bits> values) {
  Cells cells(values.size() * size_of(stored));
  for (std::size_t i = 0; i < values.size(); ++i) {
    store_value(stored, &cells[i * size_of(stored)], values[i]);
  }
  return cells;
}

}  // namespace heddle::oracle
