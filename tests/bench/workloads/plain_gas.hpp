// Lennard-Jones particles with friction between them, in a periodic square, as plain for_each
// kernels.
#pragma once

#include <functional>
#include <heddle/heddle.hpp>

namespace bench::plain {

namespace hd = heddle;
using Vec2 = hd::Vec<float, 2>;
using Vector = hd::Expr<Vec2>;

constexpr double cutoff = 2.5, spacing = 1.6;  // in particle diameters

// The particles sorted by square cells, which are no smaller than the cutoff.
class CellList {
 public:
  CellList(const hd::Array<Vec2>& x, double box)
      : side_(static_cast<int>(box / cutoff)),
        cells_per_length_(side_ / box),
        count_(x.device(), side_ * side_),
        start_(x.device(), side_ * side_),
        rank_(x.device(), x.size()),
        sorted_(x.device(), x.size()) {}

  void sort(const hd::Array<Vec2>& x) {
    count_ = 0;
    hd::for_each(x.size(), [&](hd::Index i) { rank_[i] = hd::atomic_add(count_[cell(x[i])], 1); });
    hd::exclusive_sum(start_, count_);
    hd::for_each(x.size(),
                 [&](hd::Index i) { sorted_[start_[cell(x[i])] + rank_[i]] = hd::cast<int>(i); });
  }

  // Visits each particle in the nine cells around `x`.
  void for_each_near(const Vector& x, const std::function<void(hd::Index)>& visit) const {
    hd::for_(0, 9, [&](hd::Index k) {
      const hd::Index near = cell(x, k % 3 - 1, k / 3 - 1);
      hd::for_(start_[near], start_[near] + count_[near], [&](hd::Index j) { visit(sorted_[j]); });
    });
  }

 private:
  hd::Index cell(const Vector& x, const hd::Index& right = 0, const hd::Index& up = 0) const {
    const auto along = [&](int axis, const hd::Index& shift) {
      const auto own = hd::clamp(hd::cast<int>(x[axis] * cells_per_length_), 0, side_ - 1);
      return (own + shift + side_) % side_;
    };
    return along(0, right) + side_ * along(1, up);
  }

  int side_;
  double cells_per_length_;
  hd::Array<int> count_, start_, rank_, sorted_;
};

// The shortest of the periodic copies of `d`.
inline Vector shortest(const Vector& d, double box) {
  return hd::componentwise([&](auto x) { return x - box * hd::rint(x * (1 / box)); }, d);
}

// The force on a particle from another, relative to which it lies at `d` and moves with `w`.
inline Vector pair_force(const Vector& d, const Vector& w, double friction) {
  const auto squared = hd::dot(d, d), inverse = 1 / squared, sixth = inverse * inverse * inverse;
  const auto push = 24 * sixth * (2 * sixth - 1) - friction * sixth * hd::dot(d, w);
  return hd::select(squared > 0 && squared < cutoff * cutoff, push * inverse, 0) * d;
}

struct Gas {
  // It starts as a square of n x n that drifts.
  Gas(const hd::Device& device, int n)
      : box(static_cast<float>(n * spacing)),
        x(device, n * n),
        v(device, n * n),
        force(device, n * n),
        cells(x, box) {
    x.set_name("x");
    v.set_name("v");
    const hd::Index id = x.index(0);
    x = spacing * hd::cast<float>(hd::vec(id % n, id / n));
    v = Vec2{0.4, 0.2} + 0.1 * hd::vec(hd::random_normal(1, id, 0), hd::random_normal(1, id, 1));
  }

  void step(double dt, double friction) {
    cells.sort(x);
    hd::for_each(x.size(), [&](hd::Index i) {
      const Vector here = x[i], velocity = v[i];
      hd::Var<Vec2> total;
      cells.for_each_near(here, [&](hd::Index j) {
        total += pair_force(shortest(here - x[j], box), velocity - v[j], friction);
      });
      force[i] = total;
    });
    v += dt * force;
    x = hd::componentwise([&](auto c) { return c - box * hd::floor(c / box); }, x + dt * v);
  }

  double box;
  hd::Array<Vec2> x, v, force;
  CellList cells;
};

}  // namespace bench::plain
