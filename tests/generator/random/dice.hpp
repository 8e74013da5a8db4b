#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace heddle::oracle {

/// Random choices that are the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  /// The SplitMix64 sequence.
  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }
  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }
  int below(int count) { return static_cast<int>(between(0, count - 1)); }
  /// Another, whose draws leave those of this one as they are.
  Dice aside() const { return Dice(~Dice(*this).bits()); }
  bool percent(int chance) { return below(100) < chance; }

  template <class Range>
  auto pick(const Range& choices) {
    return *(std::begin(choices) + between(0, std::ssize(choices) - 1));
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick<std::initializer_list<T>>(choices);
  }

 private:
  std::uint64_t state_;
};

}  // namespace heddle::oracle
