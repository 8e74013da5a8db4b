// Lennard-Jones particles with friction between them condense as they drift through a periodic
// square. A cell list finds each one's neighbours, and the mass is deposited on a grid.
#include <algorithm>
#include <heddle/heddle.hpp>

#include "support/run.hpp"

namespace hd = heddle;
using Vec2 = hd::Vec<float, 2>;
using Vector = hd::Expr<Vec2>;

namespace {

constexpr double cutoff = 2.5, spacing = 1.6;  // in particle diameters

struct Settings {
  int size = 64, steps = 3000;
  double dt = 0.01, friction = 1;
};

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
Vector shortest(const Vector& d, double box) {
  return hd::componentwise([&](auto x) { return x - box * hd::rint(x * (1 / box)); }, d);
}

// The force on a particle from another, relative to which it lies at `d` and moves with `w`.
Vector pair_force(const Vector& d, const Vector& w, double friction) {
  const auto squared = hd::dot(d, d), inverse = 1 / squared, sixth = inverse * inverse * inverse;
  const auto push = 24 * sixth * (2 * sixth - 1) - friction * sixth * hd::dot(d, w);
  return hd::select(squared > 0 && squared < cutoff * cutoff, push * inverse, 0) * d;
}

// Shares each particle's unit mass among the four nearest cells of a periodic grid.
void deposit(hd::Field<float, 2>& mass, const hd::Array<Vec2>& x, double box) {
  const std::int64_t n = mass.shape()[0];
  hd::for_each(x.size(), [&](hd::Index i) {
    const Vector at = x[i] * (n / box) + Vec2{0.5, 0.5};
    const auto high = hd::cast<std::int64_t>(at);
    const Vector share = at - hd::cast<float>(high);
    for (int k = 0; k < 4; ++k) {
      const int left = k % 2, down = k / 2;
      hd::atomic_add(mass.at((high[0] - left + n) % n, (high[1] - down + n) % n),
                     (left ? 1 - share[0] : share[0]) * (down ? 1 - share[1] : share[1]));
    }
  });
}

void simulate(example::App& app, const Settings& s) {
  const int n = s.size;
  const double box = static_cast<float>(n * spacing);
  hd::Array<Vec2> x(app.device(), n * n), v(app.device(), n * n), force(app.device(), n * n);
  x.set_name("x");
  v.set_name("v");
  const hd::Index id = x.index(0);
  x = spacing * hd::cast<float>(hd::vec(id % n, id / n));
  v = Vec2{0.4, 0.2} + 0.1 * hd::vec(hd::random_normal(1, id, 0), hd::random_normal(1, id, 1));

  CellList cells(x, box);
  hd::Program step([&] {
    cells.sort(x);
    hd::for_each(x.size(), [&](hd::Index i) {
      const Vector here = x[i], velocity = v[i];
      hd::Var<Vec2> total;
      cells.for_each_near(here, [&](hd::Index j) {
        total += pair_force(shortest(here - x[j], box), velocity - v[j], s.friction);
      });
      force[i] = total;
    });
    v += s.dt * force;
    x = hd::componentwise([&](auto c) { return c - box * hd::floor(c / box); }, x + s.dt * v);
  });

  const auto print_momentum = [&](const char* when) {
    fmt::print("Momentum {}: {:.3f} {:.3f}\n", when, hd::sum(v.component(0)).get(),
               hd::sum(v.component(1)).get());
  };
  print_momentum("before");
  example::Run(
      app, step, [&] { return s.dt * hd::norm(v) < 1; }, s.steps)
      .finish(x.size(), "particle");
  print_momentum("after");

  hd::Field<float, 2> mass(app.device(), {n, n});
  deposit(mass, x, box);
  fmt::print("Deposited mass: {:.3f} of {}\n", hd::sum(mass).get(), x.size());
  hd::save_npy(app.output("positions.npy"), x);
  hd::save_npy(app.output("velocities.npy"), v);
  hd::save_npy(app.output("mass.npy"), mass);
  app.draw(mass, "mass");
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("particles", "Lets a Lennard-Jones gas condense, and draws its mass.");
  app.option("--size", s.size, 5, 1 << 13, "Particles along an edge");
  app.steps_option(s.steps, "Time steps");
  app.option("--dt", s.dt, 1e-6, 1, "Time step; stable to about 0.015");
  app.option("--friction", s.friction, 0, 100, "Friction between two particles that touch");
  return app.main(argc, argv, [&] { simulate(app, s); });
}
