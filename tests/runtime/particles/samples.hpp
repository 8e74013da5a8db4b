// Particles for tests, and the same work done plainly on the host.
#pragma once

#include <cmath>
#include <heddle/heddle.hpp>
#include <random>

namespace heddle::test {

using Triple = Vec<float, 3>;

struct Grain {
  std::int64_t number;
  Triple position;
  float charge;
  float found;
  int met;
};
HEDDLE_STRUCT(Grain, number, position, charge, found, met);

struct Bead {
  double position;
  double charge;
};
HEDDLE_STRUCT(Bead, position, charge);

/// Periodic along x and z, with walls across y.
struct Room {
  static constexpr std::array<int, 3> cells{12, 5, 6};
  static constexpr std::array<double, 3> low{-1, 0, 2}, length{6, 4, 3};

  static Axis axis(int a) { return {cells[a], low[a], low[a] + length[a]}; }
  static Domain<3> domain() { return Domain(axis(0).periodic(), axis(1), axis(2).periodic()); }

  /// The first two lie in its corners.
  static std::vector<Grain> grains(int count, unsigned seed = 1) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> share(0, 0.999);
    std::vector<Grain> all(count);
    for (int i = 0; i < count; ++i) {
      all[i].number = i;
      all[i].charge = static_cast<float>(share(random) - 0.3);
      for (int a = 0; a < 3; ++a)
        all[i].position[a] = static_cast<float>(low[a] + length[a] * share(random));
    }
    all[0].position = {-1, 0, 2};
    all[1].position = {std::nextafter(5.0F, 0.0F), 4, std::nextafter(5.0F, 0.0F)};
    return all;
  }

  static std::array<double, 3> offset(const Grain& from, const Grain& to) {
    std::array<double, 3> d{};
    for (int a = 0; a < 3; ++a) {
      d[a] = double{to.position[a]} - from.position[a];
      if (a != 1) d[a] = std::remainder(d[a], length[a]);
    }
    return d;
  }

  /// Of each cell of a field, from the splines' own formulas. It lies on the faces across the axes
  /// that have a bit.
  static std::vector<double> weights(const Grain& grain, Weights kind, int on_faces) {
    std::vector<double> all{1};
    for (int a = 2; a >= 0; --a) {
      const bool is_shifted = (on_faces >> a & 1) != 0;
      const int extent = cells[a] + (is_shifted && a == 1 ? 1 : 0);
      const double at =
          (grain.position[a] - low[a]) / length[a] * cells[a] - (is_shifted ? 0 : 0.5);
      std::vector<double> along(extent);
      for (int i = -3; i < extent + 3; ++i) {
        along[a == 1 ? std::clamp(i, 0, extent - 1) : (i + extent) % extent] +=
            spline(std::abs(at - i), kind);
      }
      for (const double outer : std::exchange(all, {})) {
        for (const double weight : along) all.push_back(outer * weight);
      }
    }
    return all;
  }

  static double spline(double distance, Weights kind) {
    if (kind == Weights::linear) return std::max(1 - distance, 0.0);
    return distance < 0.5 ? 0.75 - distance * distance
                          : 0.5 * std::pow(std::max(1.5 - distance, 0.0), 2);
  }
};

inline const auto charge = [](const auto& p) { return p.charge; };

/// Every number of every grain.
inline std::vector<double> numbers_of(const std::vector<Grain>& grains) {
  std::vector<double> all;
  for (const auto& [number, x, amount, found, met] : grains)
    all.insert(all.end(),
               {static_cast<double>(number), x[0], x[1], x[2], amount, found, 1.0 * met});
  return all;
}

/// Three steps that add, move, remove and count. A report and tuning may come after the first.
inline std::vector<double> drift(const Device& device, bool is_inspected) {
  Particles<Grain> grains(device, Room::domain(), 60);
  Array<int> calls(device, 4);
  Program step([&] {
    grains.add(20, [](auto& p, const Index& i) {
      p = {id_of(p), vec(0.3 * cast<float>(i), 2, 3), 1, 0, 0};
    });
    grains.for_each([](auto& p) {
      p.position[0] += 1.5;
      p.met += 1;
      if_(p.number % 5 == p.met, [&] { remove(p); });
    });
    for_each(8, [&](const Index& i) { atomic_add(calls[i % 4], 1); });
  });
  step.run();
  if (is_inspected) {
    step.report();
    step.tune(0.01);
  }
  step.run(2);
  std::vector<double> all = numbers_of(grains.read());
  std::ranges::copy(calls.read(), std::back_inserter(all));
  return all;
}

}  // namespace heddle::test
