// Fourier transforms of whole lines inside a kernel. A library's would cost further passes over
// memory, to reorder the cells before it and to turn and divide the waves after it.
#pragma once

#include <optional>

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms::poisson {

struct Phasor {
  Value re, im;

  Phasor conjugate() const { return {re, -im}; }
  friend Phasor operator+(const Phasor& a, const Phasor& b) { return {a.re + b.re, a.im + b.im}; }
  friend Phasor operator-(const Phasor& a, const Phasor& b) { return {a.re - b.re, a.im - b.im}; }
  friend Phasor operator*(const Phasor& a, const Phasor& b);
};
using Phasors = std::vector<Phasor>;

/// A value for each place along a line.
struct PhasorTable {
  ViewRef re, im;
  Phasor operator[](const Value& place) const { return {Memory(re)[place], Memory(im)[place]}; }
};

/// How a group shares out some complex lines.
struct LinePlan {
  /// Nothing if the length has a large prime factor, or the line does not fit a group.
  static std::optional<LinePlan> of(std::int64_t length, bool is_along_x, Type type,
                                    const Device& device);

  std::int64_t length = 1;
  std::int64_t held = 1;  // values in each item
  std::int64_t lines = 1;

  std::int64_t seats() const { return length / held; }
  std::int64_t items() const { return seats() * lines; }
};

/// One item's part of a line: the places `seat`, `seat + seats` and so on.
class LineShare {
 public:
  using Place = Callback<Value(std::int64_t)>;

  LineShare(const LinePlan& plan, Type type, const Value& item, Where where);

  const Value& line() const { return line_; }
  Value place(std::int64_t k) const { return seat_ + k * plan_.seats(); }
  /// Every item leaves its value `k` at `to(k)` of the line, and takes that at `from(k)`.
  Phasors exchange(const Phasors& values, Place to, Place from) const;
  /// `roots` has `exp(-2 pi i place / length)`.
  Phasors transformed(Phasors values, const PhasorTable& roots) const;

 private:
  LinePlan plan_;
  Value line_, seat_;
  Memory re_, im_;
};

}  // namespace heddle::detail::algorithms::poisson
