// A periodic D3Q19 lattice Boltzmann solver, written plainly.
#pragma once

#include <array>
#include <cstdint>
#include <heddle/heddle.hpp>
#include <type_traits>
#include <vector>

namespace bench::d3q19 {

using Real = heddle::Expr<float>;

constexpr int directions = 19;
constexpr std::array cx = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 0, 0, 1, -1, 1, -1, 0, 0};
constexpr std::array cy = {0, 0, 0, 1, -1, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 1, -1};
constexpr std::array cz = {0, 0, 0, 0, 0, 1, -1, 0, 0, 1, -1, 1, -1, 0, 0, -1, 1, -1, 1};

constexpr int opposite(int q) { return q == 0 ? 0 : q % 2 == 1 ? q + 1 : q - 1; }
constexpr double weight(int q) { return q == 0 ? 1.0 / 3 : q < 7 ? 1.0 / 18 : 1.0 / 36; }

inline Real equilibrium(int q, const Real& rho, const Real& ux, const Real& uy, const Real& uz) {
  Real cu = 3 * (cx[q] * ux + cy[q] * uy + cz[q] * uz);
  return weight(q) * rho * (1 + cu + 0.5 * cu * cu - 1.5 * (ux * ux + uy * uy + uz * uz));
}

// Half has few digits, so it stores a population less its weight, which is the part that varies.
template <class T>
class Lattice {
 public:
  Lattice(const heddle::Device& device, std::int64_t n) : Lattice(device, {n, n, n}) {}
  Lattice(const heddle::Device& device, const std::array<std::int64_t, 3>& shape) {
    for (int q = 0; q < directions; ++q)
      f_.push_back(heddle::Field<T, 3>(device, shape, heddle::Boundary::periodic()));
  }

  const heddle::Field<T, 3>& field(int q) const { return f_[q]; }

  Real population(int q, int dx = 0, int dy = 0, int dz = 0) const {
    Real stored = f_[q](dx, dy, dz);
    return less_weight ? stored + weight(q) : stored;
  }

  void set_population(int q, const Real& value) { f_[q] = less_weight ? value - weight(q) : value; }

  // A solid cell sends each population back where it came from.
  void stream_and_collide(double omega, const heddle::Field<bool, 3>* solid = nullptr) {
    std::vector<Real> arrived;
    Real rho = 0, jx = 0, jy = 0, jz = 0;
    for (int q = 0; q < directions; ++q) {
      arrived.push_back(population(q, -cx[q], -cy[q], -cz[q]));
      rho = rho + arrived[q];
      jx = jx + cx[q] * arrived[q];
      jy = jy + cy[q] * arrived[q];
      jz = jz + cz[q] * arrived[q];
    }
    for (int q = 0; q < directions; ++q) {
      Real target = equilibrium(q, rho, jx / rho, jy / rho, jz / rho);
      Real collided = arrived[q] + omega * (target - arrived[q]);
      set_population(
          q, solid != nullptr ? heddle::select(*solid, arrived[opposite(q)], collided) : collided);
    }
  }

 private:
  static constexpr bool less_weight = std::is_same_v<T, heddle::half>;

  std::vector<heddle::Field<T, 3>> f_;
};

}  // namespace bench::d3q19
