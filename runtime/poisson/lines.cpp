#include "runtime/poisson/lines.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "runtime/algorithms/launch_shape.hpp"
#include "runtime/poisson/operator.hpp"

namespace heddle::detail::algorithms::poisson {

namespace {

/// A gap after so many places keeps a butterfly's stores in different banks.
constexpr std::int64_t places_between_gaps = 8;

std::int64_t local_numbers(const LinePlan& plan) {
  return (plan.length + plan.length / places_between_gaps) * plan.lines;
}

/// Times `exp(-2 pi i k / n)`.
Phasor turned(const Phasor& value, std::size_t k, std::size_t n) {
  k %= n;
  if (k == 0) return value;
  if (4 * k % n == 0) return turned({value.im, -value.re}, k - n / 4, n);
  const double angle = -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n);
  const Type type = value.re.type();
  return value * Phasor{Value(std::cos(angle)).as(type), Value(std::sin(angle)).as(type)};
}

/// The transform of the few values that one item holds.
Phasors butterfly(const Phasors& values) {
  const std::size_t n = values.size();
  if (n == 1) return values;
  std::size_t prime = 2;
  while (n % prime != 0) ++prime;
  const std::size_t rest = n / prime;
  std::vector<Phasors> parts(prime);
  for (std::size_t k = 0; k < n; ++k) parts[k % prime].push_back(values[k]);
  for (std::size_t part = 0; part < prime; ++part) {
    parts[part] = butterfly(parts[part]);
    for (std::size_t k = 0; k < rest; ++k) parts[part][k] = turned(parts[part][k], part * k, n);
  }
  Phasors waves;
  for (std::size_t k = 0; k < n; ++k) {
    Phasor sum = parts[0][k % rest];
    for (std::size_t part = 1; part < prime; ++part) {
      const Phasor& term = parts[part][k % rest];
      const std::size_t turn = part * (k / rest);
      sum = prime == 2 && turn == 1 ? sum - term : sum + turned(term, turn, prime);
    }
    waves.push_back(sum);
  }
  return waves;
}

/// Each radix must divide it, so it has all the primes of the length. 0 if no small number does.
std::int64_t values_in_an_item(std::int64_t length) {
  constexpr std::int64_t best_most = 12, most = 30;
  std::int64_t primes = 1, rest = length;
  for (const std::int64_t prime : {2, 3, 5, 7}) {
    if (rest % prime == 0) primes *= prime;
    while (rest % prime == 0) rest /= prime;
  }
  if (rest > 1 || primes > most) return 0;
  std::int64_t held = primes;
  for (std::int64_t more = primes; more <= best_most; more += primes) {
    if (length % more == 0) held = more;
  }
  return held;
}

}  // namespace

Phasor operator*(const Phasor& a, const Phasor& b) {
  return {fused(a.re, b.re, -(a.im * b.im)), fused(a.re, b.im, a.im * b.re)};
}

std::optional<LinePlan> LinePlan::of(std::int64_t length, bool is_along_x, Type type,
                                     const Device& device) {
  const Target& target = common_target(device);
  // Neighbouring items take neighbouring lines. Along x those lie far apart.
  LinePlan plan{length, values_in_an_item(length), 64 / size_of(type)};
  if (plan.held == 0) return {};
  if (is_along_x) plan.lines = std::max<std::int64_t>(2, 64 / plan.seats());
  const bool needs_few_registers = plan.held * size_of(type) <= 32;
  const auto most_items =
      std::min<std::int64_t>({(needs_few_registers ? 2 : 1) * wide_group, target.max_group_size,
                              target.max_group_extents[0]});
  for (; plan.lines > 0; plan.lines /= 2) {
    const std::int64_t bytes = 2 * local_numbers(plan) * size_of(type);
    if (plan.items() <= most_items && bytes <= target.local_memory_bytes) return plan;
  }
  return {};
}

LineShare::LineShare(const LinePlan& plan, Type type, const Value& item, Where where)
    : plan_(plan),
      line_(item % plan.lines),
      seat_(item / plan.lines),
      re_(local_array(type, local_numbers(plan), where)),
      im_(local_array(type, local_numbers(plan), where)) {}

Phasors LineShare::exchange(const Phasors& values, Place to, Place from) const {
  const auto slot = [&](const Value& place) {
    return (place + place / places_between_gaps) * plan_.lines + line_;
  };
  for (std::int64_t k = 0; k < plan_.held; ++k) {
    const Value at = slot(to(k));
    re_.store({at}, values[k].re);
    im_.store({at}, values[k].im);
  }
  barrier();
  Phasors taken;
  for (std::int64_t k = 0; k < plan_.held; ++k) {
    const Value at = slot(from(k));
    taken.push_back({re_[at], im_[at]});
  }
  barrier();
  return taken;
}

// Stockham's order, in which a round reads each item's own places, and the last one writes them.
Phasors LineShare::transformed(Phasors values, const PhasorTable& roots) const {
  for (std::int64_t done = 1; done < plan_.length;) {
    const std::int64_t radix = std::gcd(plan_.held, plan_.length / done);
    const std::int64_t butterflies = plan_.held / radix;
    for (std::int64_t first = 0; first < butterflies; ++first) {
      const Value angle = place(first) % done * (plan_.length / (done * radix));
      Phasors inputs, powers;
      for (std::uint64_t k = 0; k < static_cast<std::uint64_t>(radix); ++k) {
        inputs.push_back(values[first + k * butterflies]);
        if (k == 0 || done == 1) continue;
        const std::uint64_t high = std::bit_floor(k);
        powers.push_back(high == k ? roots[angle * k] : powers[high - 1] * powers[k - high - 1]);
        inputs.back() = inputs.back() * powers.back();
      }
      const Phasors outputs = butterfly(inputs);
      for (std::int64_t k = 0; k < radix; ++k) values[first + k * butterflies] = outputs[k];
    }
    const auto sorted = [&](std::int64_t k) {
      const Value first = place(k % butterflies);
      return first / done * (done * radix) + first % done + k / butterflies * done;
    };
    if (done * radix < plan_.length)
      values = exchange(values, sorted, [&](std::int64_t k) { return place(k); });
    done *= radix;
  }
  return values;
}

}  // namespace heddle::detail::algorithms::poisson
