// Heddle's results repeat to the bit. The baselines' depend on the order of their atomics.
#include <fmt/core.h>

#include <random>

#include "data.hpp"
#include "workload.hpp"

namespace bench {
namespace {

using Triple = hd::Vec<float, 3>;

struct Ion {
  Triple position;
  float charge;
};
HEDDLE_STRUCT(Ion, position, charge);

struct Atom {
  Triple position, velocity;
};
HEDDLE_STRUCT(Atom, position, velocity);

hd::Domain<3> periodic_cube(int cells, double edge) {
  const hd::Axis axis = hd::Axis(cells, 0, edge).periodic();
  return hd::Domain(axis, axis, axis);
}

// Both sides have the particles cell by cell, or both in no order.
Row compare_deposits(Setup& setup, int count, int n, bool are_sorted) {
  hd::Array<Ion> values(setup.device, count, {}, hd::Storage::by_component);
  const hd::Index i = values.index(0), cell = i * n * n * n / count;
  const auto draw = [&](int stream) { return hd::random_uniform(1, i, stream); };
  const auto within = 0.999 * hd::vec(draw(0), draw(1), draw(2));
  const auto corner = hd::cast<float>(hd::vec(cell % n, cell / n % n, cell / n / n));
  values = {are_sorted ? corner + within : n * within, 0.5 + draw(3)};

  const hd::Domain<3> cube = periodic_cube(n, n);
  hd::Particles<Ion> ions(setup.device, cube, count);
  ions.add(count, [&](auto& p, hd::Index k) { p = values[k]; });
  if (are_sorted) ions.sort();
  hd::Field<float, 3> density(setup.device, cube.cells());
  hd::Program step([&] { ions.deposit(density, [](const auto& p) { return p.charge; }); },
                   setup.options);

  Baseline& baseline = setup.baseline;
  const auto along = [&](int axis) {
    return baseline.copy_of(values.member(&Ion::position).component(axis).read());
  };
  const auto x = along(0), y = along(1), z = along(2);
  const auto charge = baseline.copy_of(values.member(&Ion::charge).read());
  const auto hand_density = baseline.filled(density.size(), 0);
  const auto kernel =
      baseline.kernel(fmt::format("-DDEPOSIT -DN={}", n), "deposit", hand_density, x, y, z, charge);
  const auto by_hand = [&] { baseline.launch(kernel, count, 256); };

  const Batches batches{5, 3};
  const auto seconds = race({setup.running(step), setup.through_baseline(by_hand)}, batches);
  const double mean = 1.0 * batches.total() * count / static_cast<double>(density.size());
  check_close("the density", density.read(), baseline.read(hand_density, density.size()),
              1e-4 * mean);
  const double millions = 1e-6 * count;
  return {fmt::format("deposit {}^3, {}", n, are_sorted ? "sorted" : "random"), "M/s",
          millions / seconds[0], millions / seconds[1],
          setup.on_gpu ? std::optional(at_least(0.7)) : std::nullopt};
}

constexpr double atom_spacing = 1.058, atom_cutoff = 2.5, atom_dt = 0.004;

// A cubic lattice at a liquid's density, and so hot that it melts.
std::vector<Atom> hot_lattice(int n) {
  std::mt19937 random(1);
  std::normal_distribution<float> speed(0, 1.2F);
  std::vector<Atom> atoms;
  for (int i = 0; i < n * n * n; ++i) {
    const auto at = [](int k) { return static_cast<float>((k + 0.5) * atom_spacing); };
    atoms.push_back(
        {{at(i % n), at(i / n % n), at(i / n / n)}, {speed(random), speed(random), speed(random)}});
  }
  return atoms;
}

class HandWrittenLiquid {
 public:
  HandWrittenLiquid(Baseline& baseline, const std::vector<Atom>& atoms, double box)
      : baseline_(baseline), count_(atoms.size()), bins_(static_cast<int>(box / atom_cutoff)) {
    std::vector<float> positions, velocities;
    for (const auto& [x, v] : atoms) {
      const std::size_t number = positions.size() / 4;
      positions.insert(positions.end(), {x[0], x[1], x[2], 0});
      velocities.insert(velocities.end(), {v[0], v[1], v[2], static_cast<float>(number)});
    }
    buffers_ = {baseline.copy_of(positions), baseline.copy_of(velocities)};
    for (std::size_t k = 2; k < buffers_.size(); ++k) buffers_[k] = baseline.filled(4 * count_, 0);
    const auto& [x, v, sorted_x, sorted_v, counts, slots, rows, starts] = buffers_;
    const std::string flags = fmt::format("-DMOLECULES -DN={} -DBOX={:.8e}f -DCUTOFF={}f -DDT={}f",
                                          bins_, box, atom_cutoff, atom_dt);
    kernels_ = {baseline.kernel(flags, "count_bins", x, counts, slots),
                baseline.kernel(flags, "total_rows", counts, rows),
                baseline.kernel(flags, "start_bins", counts, rows, starts),
                baseline.kernel(flags, "reorder", x, v, slots, starts, sorted_x, sorted_v),
                baseline.kernel(flags, "advance", sorted_x, sorted_v, starts, x, v)};
  }

  void step() const {
    baseline_.launch(kernels_[0], count_, 256);
    baseline_.launch(kernels_[1], bins_ * bins_, bins_);
    baseline_.launch(kernels_[2], bins_ * bins_, bins_);
    baseline_.launch(kernels_[3], count_, 256);
    baseline_.launch(kernels_[4], count_, 128);
  }

  std::vector<float> velocities_along_x() const {
    const std::vector<float> all = baseline_.read(buffers_[1], 4 * count_);
    std::vector<float> along(count_);
    for (std::size_t k = 0; k < all.size(); k += 4)
      along.at(static_cast<std::size_t>(all[k + 3])) = all[k];
    return along;
  }

 private:
  Baseline& baseline_;
  std::size_t count_, bins_;
  std::array<cl::Buffer, 8> buffers_;
  std::array<cl::Kernel, 5> kernels_;
};

}  // namespace

Rows deposit(Setup& setup) {
  const int count = setup.on_gpu ? 100'000'000 : 1 << 21, n = setup.on_gpu ? 128 : 32;
  Rows rows;
  for (const int cells : {n, 2 * n}) {
    for (const bool are_sorted : {true, false})
      rows.push_back(compare_deposits(setup, count, cells, are_sorted));
  }
  return rows;
}

Rows lennard_jones(Setup& setup) {
  const int n = setup.on_gpu ? 128 : 32;
  const std::vector<Atom> start = hot_lattice(n);
  hd::Particles<Atom> atoms(setup.device, periodic_cube(n, n * atom_spacing), std::ssize(start),
                            atom_cutoff);
  atoms.add(start);
  const auto advance = [&](auto& p) {
    hd::Var<Triple> force;
    atoms.for_neighbours(p, [&](const auto& /*other*/, const auto& d) {
      const auto inverse = 1 / hd::dot(d, d), sixth = inverse * inverse * inverse;
      force += (24 - 48 * sixth) * sixth * inverse * d;
    });
    p.velocity += atom_dt * force;
    p.position += atom_dt * p.velocity;
  };
  hd::Program step([&] { atoms.for_each(advance); }, setup.options);
  const HandWrittenLiquid liquid(setup.baseline, start, n * atom_spacing);
  const std::vector<Contender> both{setup.running(step),
                                    setup.through_baseline([&] { liquid.step(); })};

  // Before chaos takes the two apart.
  for (const Contender& side : both) side(20);
  std::vector<float> velocities;
  for (const Atom& atom : atoms.read()) velocities.push_back(atom.velocity[0]);
  check_close("the velocities", velocities, liquid.velocities_along_x(), 1e-2);

  const auto seconds = race(both, {9, setup.on_gpu ? 100 : 5});
  const double millions = 1e-6 * n * n * n;
  return {{fmt::format("Lennard-Jones {}^3", n), "M/s", millions / seconds[0],
           millions / seconds[1], setup.on_gpu ? std::optional(at_least(0.9)) : std::nullopt}};
}

}  // namespace bench
