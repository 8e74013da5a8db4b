// Two cold beams of electrons pass through each other over a uniform background of ions, on a
// periodic line of one wavelength. Time is in units of the plasma frequency, and the beams' speed
// is 1.
#pragma once

#include <heddle/heddle.hpp>
#include <numbers>

namespace example {

namespace hd = heddle;

struct Electron {
  float position, velocity;
};
HEDDLE_STRUCT(Electron, position, velocity);

struct Beams {
  Beams(const hd::Device& device, std::int64_t cells, std::int64_t each_beam, double wavenumber)
      : count(2 * each_beam),
        length(2 * std::numbers::pi / wavenumber),
        line(hd::Axis(cells, 0, length).periodic()),
        electrons(device, line, count),
        charge(device, line.cells()),
        field(device, line.cells()),
        running_sum(device, cells) {
    electrons.add(count, [&](auto& p, hd::Index i) {
      const auto x = (hd::cast<float>(i / 2) + 0.5) * (length / each_beam);
      p.position = x;
      p.velocity = hd::select(i % 2 == 0, 1.0F, -1.0F) + 1e-5 * hd::sin(wavenumber * x);
    });
  }

  void step(double dt) {
    const std::int64_t cells = field.size();
    charge = length / cells;
    electrons.deposit(charge, -length / count, hd::Weights::quadratic);

    // Gauss's law, with no field on average.
    hd::inclusive_sum(field, charge);
    field -= 0.5 * charge;
    hd::inclusive_sum(running_sum, field);
    field -= running_sum[cells - 1] / cells;

    electrons.for_each([&](auto& p) {
      p.velocity -= dt * hd::gather(field, p, hd::Weights::quadratic);
      p.position += dt * p.velocity;
    });
  }

  std::int64_t count;
  double length;
  hd::Domain<1> line;
  hd::Particles<Electron> electrons;
  hd::Array<float> charge, field, running_sum;
};

}  // namespace example
