// Seeded host data, and the structs that several tests use.
#pragma once

#include <heddle/heddle.hpp>
#include <random>

#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/values.hpp"

namespace heddle::test {

/// Of the arrays of samples.
inline constexpr int n = 37;

struct Pair {
  int a;
  float b;
  friend bool operator==(const Pair&, const Pair&) = default;
};
HEDDLE_STRUCT(Pair, a, b);

/// Has padding, nesting, and members with the names of a field's own functions.
struct Particle {
  std::uint8_t size;
  Vec<float, 3> position;
  half charge;
  Pair index;
  std::int16_t history[2];
  bool alive;
  friend bool operator==(const Particle&, const Particle&) = default;
};
HEDDLE_STRUCT(Particle, alive, size, position, charge, index, history);

inline constexpr Storage both_storages[] = {Storage::interleaved, Storage::by_component};

/// Values of type `V`, which is made of floats, with every number between -1 and 1.
template <class V>
std::vector<V> random_values(int count, unsigned seed) {
  std::mt19937 engine(seed);
  using Numbers = std::array<float, sizeof(V) / sizeof(float)>;
  return tabulate<V>(count, [&](int) {
    Numbers numbers;
    for (float& number : numbers) number = static_cast<float>(engine() % 2001) / 1000 - 1;
    return std::bit_cast<V>(numbers);
  });
}

}  // namespace heddle::test
