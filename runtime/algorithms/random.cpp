// Devices differ in their log, sin, sqrt and division, and in which products they fuse with a sum.
// So the normal numbers use none of these: every rounding is that of a conversion or an explicit
// fma, which OpenCL defines exactly.
#include <cmath>
#include <heddle/elements/integer_functions.hpp>
#include <heddle/runtime/algorithms/random.hpp>
#include <numbers>

#include "runtime/algorithms/value.hpp"

namespace heddle {

std::array<Expr<std::uint32_t>, 4> philox(std::array<Expr<std::uint32_t>, 4> counter,
                                          std::array<Expr<std::uint32_t>, 2> key) {
  using detail::algorithms::Value;
  constexpr int rounds = 10;
  constexpr std::array<std::uint64_t, 2> multipliers{0xD2511F53, 0xCD9E8D57};
  constexpr std::array<std::uint64_t, 2> key_steps{0x9E3779B9, 0xBB67AE85};
  constexpr auto u32 = detail::Type::u32, u64 = detail::Type::u64;

  std::array<Value, 4> words{counter[0], counter[1], counter[2], counter[3]};
  for (int round = 0; round < rounds; ++round) {
    const Value first = words[0].as(u64) * multipliers[0];
    const Value second = words[2].as(u64) * multipliers[1];
    const auto round_key = [&](int i) { return Value(key[i]) + round * key_steps[i]; };
    words = {(second >> 32).as(u32) ^ words[1] ^ round_key(0), second.as(u32),
             (first >> 32).as(u32) ^ words[3] ^ round_key(1), first.as(u32)};
  }
  const auto word = [&](int i) { return Expr<std::uint32_t>(detail::Inside{}, words[i].node()); };
  return {word(0), word(1), word(2), word(3)};
}

namespace detail {
namespace algorithms {
namespace {

/// Arithmetic in float or double that gives the same bits everywhere.
class Reproducible {
 public:
  explicit Reproducible(Type type) : type_(type) {}

  Value uniform(const Value& bits) const {
    return times((bits >> (width_ - precision_)).as(type_), power_of_two(-precision_));
  }

  /// The method of Box and Muller. Half a turn of a sine has the distribution of a whole one.
  Value normal(const Value& radius_bits, const Value& angle_bits) const {
    const Value in_unit = times((radius_bits | 1).as(type_), power_of_two(-width_));
    const Value odd = (angle_bits.bits_as(signed_) >> (width_ - precision_ - 1)) | 1;
    const Value angle = times(odd.as(type_), std::numbers::pi * power_of_two(-precision_ - 1));
    return times(square_root(times(log(in_unit), -2)), sine(angle));
  }

 private:
  static double power_of_two(int exponent) { return std::ldexp(1.0, exponent); }

  Value fma(const Value& a, const Value& b, const Value& c) const {
    return make_op(Op::fma, type_, a.as(type_).node(), b.as(type_).node(), c.as(type_).node());
  }
  Value times(const Value& a, const Value& b) const { return fma(a, b, 0); }

  /// `x * (c[0] + c[1] x^2 + c[2] x^4 + ...)`.
  Value odd_series(const Value& x, const std::vector<double>& c) const {
    const Value square = times(x, x);
    Value sum = c.back();
    for (std::size_t k = c.size() - 1; k-- > 0;) sum = fma(sum, square, c[k]);
    return times(x, sum);
  }

  /// With `x = m 2^e` and `m` near 1, it is `e log 2 + 2 atanh((m - 1) / (m + 1))`.
  Value log(const Value& x) const {
    const Value bits = x.bits_as(signed_);
    const std::uint64_t lowest_m = floating_literal(type_, std::numbers::sqrt2 / 2);
    const Value exponent = (bits - lowest_m) >> (precision_ - 1);
    const Value m = (bits - (exponent << (precision_ - 1))).bits_as(type_);

    const Value divisor = m + 1;
    Value inverse = 0.485;
    for (int step = 0; step < newton_steps_; ++step) {
      inverse = fma(fma(-divisor, inverse, 1), inverse, inverse);
    }
    std::vector<double> series;
    for (int k = 0; k < (is_double_ ? 11 : 5); ++k) series.push_back(2.0 / (2 * k + 1));
    return fma(exponent, std::numbers::ln2, odd_series(times(m - 1, inverse), series));
  }

  /// Halving the exponent gives `1 / sqrt(x)` to within a tenth, and Newton's method the rest.
  Value square_root(const Value& x) const {
    const std::uint64_t one = floating_literal(type_, 1);
    const Value magnitude = x.bits_as(signed_) & highest_literal(signed_);
    Value inverse = (one + one / 2 - (magnitude >> 1)).bits_as(type_);
    for (int step = 0; step < newton_steps_; ++step) {
      inverse = fma(fma(-times(x, inverse), inverse, 1), times(inverse, 0.5), inverse);
    }
    return times(x, inverse);
  }

  /// Within a quarter turn of 0.
  Value sine(const Value& x) const {
    std::vector<double> series{1};
    for (int k = 1; k < (is_double_ ? 11 : 7); ++k) {
      series.push_back(-series.back() / (2 * k * (2 * k + 1)));
    }
    return odd_series(x, series);
  }

  Type type_;
  bool is_double_ = type_ == Type::f64;
  Type signed_ = integer_type(size_of(type_), true);
  int width_ = 8 * size_of(type_);
  int precision_ = is_double_ ? 53 : 24;
  int newton_steps_ = is_double_ ? 5 : 4;
};

}  // namespace
}  // namespace algorithms

NodeRef make_random(RandomKind kind, Type type, const RandomInput& seed, const RandomInput& index,
                    const RandomInput& stream) {
  const auto low = [](const RandomInput& x) { return cast<std::uint32_t>(x.value); };
  const auto high = [](const RandomInput& x) {
    return cast<std::uint32_t>(x.value >> constant<std::uint64_t>(32));
  };
  const auto words =
      philox({low(index), high(index), low(stream), high(stream)}, {low(seed), high(seed)});
  const auto bits = [&](int first) -> algorithms::Value {
    if (size_of(type) < 8) return words[first];
    return upsample(words[first + 1], words[first]);
  };
  if (kind == RandomKind::bits) return bits(0).as(type).node();
  const algorithms::Reproducible real(type);
  if (kind == RandomKind::uniform) return real.uniform(bits(0)).node();
  return real.normal(bits(0), bits(2)).node();
}

}  // namespace detail
}  // namespace heddle
