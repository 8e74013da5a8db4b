// Counter-based random numbers. Each is a function of a seed, an index and a stream, which are
// integers of up to 64 bits, and has the same bits on every device and under all Options.
#pragma once

#include <heddle/elements/casts.hpp>

namespace heddle {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
std::array<Expr<std::uint32_t>, 4> philox(std::array<Expr<std::uint32_t>, 4> counter,
                                          std::array<Expr<std::uint32_t>, 2> key);

namespace detail {

/// Any integer, on the host or the device, modulo 2^64.
struct RandomInput {
  template <Integer X>
  RandomInput(X number) : value(static_cast<std::uint64_t>(number)) {}
  template <Symbolic X>
    requires Integer<ValueOf<X>>
  RandomInput(const X& operand) : value(cast<std::uint64_t>(operand)) {}
  RandomInput() = default;

  Expr<std::uint64_t> value;
};

enum class RandomKind : std::uint8_t { bits, uniform, normal };

NodeRef make_random(RandomKind kind, Type type, const RandomInput& seed, const RandomInput& index,
                    const RandomInput& stream);

}  // namespace detail

/// Every value of the integer type `T` is equally likely.
template <detail::Integer T = std::uint32_t>
Expr<T> random_bits(const detail::RandomInput& seed, const detail::RandomInput& index,
                    const detail::RandomInput& stream = {}) {
  using namespace detail;
  return {Inside{}, make_random(RandomKind::bits, type_of<T>, seed, index, stream)};
}

/// Uniform in [0, 1).
template <detail::Floating T = float>
Expr<T> random_uniform(const detail::RandomInput& seed, const detail::RandomInput& index,
                       const detail::RandomInput& stream = {}) {
  using namespace detail;
  return {Inside{}, make_random(RandomKind::uniform, type_of<T>, seed, index, stream)};
}

/// Normal, with mean 0 and variance 1.
template <detail::Floating T = float>
Expr<T> random_normal(const detail::RandomInput& seed, const detail::RandomInput& index,
                      const detail::RandomInput& stream = {}) {
  using namespace detail;
  return {Inside{}, make_random(RandomKind::normal, type_of<T>, seed, index, stream)};
}

}  // namespace heddle
