// Lattice Boltzmann with one relaxation time and the incompressible equilibrium, in lattice units.
// A population is kept less its weight, which spends all its digits on the part that varies.
#pragma once

#include <heddle/heddle.hpp>

namespace example {

using Real = heddle::Expr<float>;
using Velocity = heddle::Expr<heddle::Vec<float, 3>>;
using Populations = std::vector<Real>;

// The density less 1, which is three times the pressure.
inline Real excess_density(const Populations& f) {
  Real total = f[0];
  for (std::size_t q = 1; q < f.size(); ++q) total += f[q];
  return total;
}

inline double relaxation_rate(double viscosity) { return 1 / (3 * viscosity + 0.5); }

class Lattice {
 public:
  struct Direction {
    std::array<int, 3> c;
    double weight;
  };

  // D2Q9 or D3Q19.
  explicit Lattice(int dimensions) {
    constexpr double weights[2][3] = {{4.0 / 9, 1.0 / 9, 1.0 / 36}, {1.0 / 3, 1.0 / 18, 1.0 / 36}};
    for (int k = 0; k < 27; ++k) {
      const int x = k % 3 - 1, y = k / 3 % 3 - 1, z = k / 9 - 1, length = x * x + y * y + z * z;
      if (length == 3 || (dimensions == 2 && z != 0)) continue;
      directions_.push_back({{x, y, z}, weights[dimensions - 2][length]});
    }
  }

  int size() const { return static_cast<int>(directions_.size()); }
  const Direction& operator[](int q) const { return directions_[q]; }
  int opposite(int q) const { return size() - 1 - q; }

  Velocity velocity(const Populations& f) const {
    Velocity u;
    for (int q = 0; q < size() / 2; ++q) {
      for (int axis = 0; axis < 3; ++axis) {
        if (const int c = directions_[q].c[axis]) u[axis] += c * (f[q] - f[opposite(q)]);
      }
    }
    return u;
  }

  Real equilibrium(int q, const Real& excess, const Velocity& u) const {
    const Real cu = heddle::dot(directions_[q].c, u);
    return directions_[q].weight * (excess - 1.5 * heddle::dot(u, u) + cu * (3 + 4.5 * cu));
  }

  // What a population gains as it bounces into direction `q` off a wall that moves along x.
  Real push(int q, const Real& speed) const {
    return 6 * directions_[q].weight * directions_[q].c[0] * speed;
  }

 private:
  std::vector<Direction> directions_;
};

}  // namespace example
