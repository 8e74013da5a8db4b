// A colony spreads over a dish, and grows at a rate that differs from place to place: Fisher's
// equation. Lengths are in cells, and times in steps. Nothing here knows of Python.
#pragma once

#include <heddle/heddle.hpp>

namespace colony {

namespace hd = heddle;
using Map = hd::Field<double, 2>;

class Solver {
 public:
  Solver(const hd::Device& device, std::int64_t nx, std::int64_t ny, std::int64_t steps)
      // Dense, since JAX takes no array with gaps.
      : density_(device, {nx, ny}, hd::Boundary::mirror(), hd::Layout::dense()),
        steps_(steps),
        step_([this] {
          density_ += 0.1 * hd::laplacian(density_) + rate_ * density_ * (1 - density_);
        }),
        adjoint_(step_, [this] { return hd::sum(weight_ * density_); },
                 {{density_, d_start_}, {rate_, d_rate_}}) {}

  hd::Device device() const { return density_.device(); }

  /// The density after the steps.
  Map run(const Map& start, const Map& rate) {
    density_ = start;
    rate_ = rate;
    step_.run(steps_);
    return density_.clone();
  }

  /// The derivatives of `sum(weight * run(start, rate))` by `start` and by `rate`.
  std::pair<Map, Map> pull_back(const Map& start, const Map& rate, const Map& weight) {
    density_ = start;
    rate_ = rate;
    weight_ = weight;
    adjoint_.run(steps_);
    return {d_start_.clone(), d_rate_.clone()};
  }

 private:
  Map density_;
  Map rate_ = density_.clone(), weight_ = density_.clone();
  Map d_start_ = density_.clone(), d_rate_ = density_.clone();
  std::int64_t steps_;
  hd::Program step_;
  hd::Adjoint<double> adjoint_;
};

}  // namespace colony
