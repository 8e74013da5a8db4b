// Explicit steps of the heat equation in three dimensions.
#include <cstdlib>

#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class Heat : public Solver {
 public:
  Heat(const Problem& problem, bool records_energy)
      : u_(problem.field<float, 3>(hd::Boundary::periodic())),
        energy_(problem.device, problem.series_steps),
        records_energy_(records_energy) {
    record(problem, [&] {
      u_ += 0.1 * hd::laplacian(u_);
      if (records_energy) hd::probe(energy_, hd::sum(u_ * u_));
    });
  }

  void start() override { u_ = 0.1 + ripple(u_, 0); }

  void show(Results& results) const override {
    results.add_field("u", u_);
    if (records_energy_) results.add_series("energy", energy_);
  }

 private:
  hd::Field<float, 3> u_;
  hd::Array<float> energy_;
  bool records_energy_;
};

class Diffusion : public Solver {
 public:
  explicit Diffusion(const Problem& problem)
      : u_(problem.field<float, 3>(hd::Boundary::mirror())),
        conductivity_(problem.field<float, 3>(hd::Boundary::mirror())) {
    record(problem, [&] { u_ += 0.1 * conduction(conductivity_, u_); });
  }

  void start() override {
    u_ = 0.1 + ripple(u_, 0);
    conductivity_ = 1 + 0.5 * ripple(conductivity_, 1);
  }

  void show(Results& results) const override {
    results.add_field("u", u_);
    results.add_field("conductivity", conductivity_);
  }

 private:
  hd::Field<float, 3> u_, conductivity_;
};

class Stencil27 : public Solver {
 public:
  explicit Stencil27(const Problem& problem) : u_(problem.field<float, 3>(hd::Boundary::fixed(0))) {
    record(problem, [&] {
      // The isotropic Laplacian: the centre, a face, an edge and a corner.
      constexpr std::array weights = {-128.0 / 30, 14.0 / 30, 3.0 / 30, 1.0 / 30};
      Real laplacian = 0;
      for (const int z : {-1, 0, 1}) {
        for (const int y : {-1, 0, 1}) {
          for (const int x : {-1, 0, 1})
            laplacian = laplacian + weights[std::abs(x) + std::abs(y) + std::abs(z)] * u_(x, y, z);
        }
      }
      u_ += 0.1 * laplacian;
    });
  }

  void start() override { u_ = 0.1 + ripple(u_, 0); }
  void show(Results& results) const override { results.add_field("u", u_); }

 private:
  hd::Field<float, 3> u_;
};

}  // namespace

SolverPointer heat_bare(const Problem& problem) { return std::make_unique<Heat>(problem, false); }
SolverPointer heat_energy(const Problem& problem) { return std::make_unique<Heat>(problem, true); }
SolverPointer diffusion(const Problem& problem) { return std::make_unique<Diffusion>(problem); }
SolverPointer stencil27(const Problem& problem) { return std::make_unique<Stencil27>(problem); }

}  // namespace bench::solvers
