// D3Q19 flow past a ball in a periodic box, with the drag of each step.
#include "../../workloads/d3q19.hpp"
#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class LatticeBoltzmann : public Solver {
 public:
  explicit LatticeBoltzmann(const Problem& problem)
      : lattice_(problem.device, problem.extents),
        solid_(problem.field<bool, 3>()),
        drag_(problem.device, problem.series_steps) {
    record(problem, [&] {
      Real arriving = 0;
      for (int q = 0; q < d3q19::directions; ++q)
        arriving = arriving + d3q19::cx[q] * lattice_.population(q, -d3q19::cx[q], -d3q19::cy[q],
                                                                 -d3q19::cz[q]);
      hd::probe(drag_, hd::sum(hd::where(solid_, 2 * arriving)));
      lattice_.stream_and_collide(1.2, &solid_);
    });
  }

  void start() override {
    const Extents shape = solid_.shape();
    hd::Index distance_squared = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const hd::Index offset = solid_.index(axis) - shape[axis] / 2;
      distance_squared = distance_squared + offset * offset;
    }
    solid_ = distance_squared < (shape[1] / 6) * (shape[1] / 6);

    hd::Field<float, 3> speed(solid_.device(), shape);
    speed = hd::select(solid_, 0, 0.05 + 0.02 * ripple(speed, 0));
    for (int q = 0; q < d3q19::directions; ++q)
      lattice_.set_population(q, d3q19::equilibrium(q, 1, speed, 0, 0));
  }

  // A population is mostly its weight, which would hide an error.
  void show(Results& results) const override {
    hd::Field<float, 3> density(solid_.device(), solid_.shape()), momentum = density.clone();
    for (int q = 0; q < d3q19::directions; ++q) {
      density += lattice_.population(q);
      momentum += d3q19::cx[q] * lattice_.population(q);
    }
    results.add_field("density", density);
    results.add_field("momentum", momentum);
    results.add_series("drag", drag_);
  }

  void define(Objective& objective) const override {
    objective.loss = [this] { return sum_of_squares(drag_); };
    for (int q = 0; q < d3q19::directions; ++q) {
      objective.add_input(numbered("f", 9 * d3q19::cx[q] + 3 * d3q19::cy[q] + d3q19::cz[q] + 13),
                          lattice_.field(q));
    }
  }

 private:
  d3q19::Lattice<float> lattice_;
  hd::Field<bool, 3> solid_;
  hd::Array<float> drag_;
};

}  // namespace

SolverPointer lattice_boltzmann(const Problem& problem) {
  return std::make_unique<LatticeBoltzmann>(problem);
}

}  // namespace bench::solvers
