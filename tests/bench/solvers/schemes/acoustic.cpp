// A seismic shot: sound in a varying medium, of eighth order in space, with a sponge at the walls.
#include <cmath>
#include <vector>

#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class Acoustic : public Solver {
 public:
  Acoustic(const Problem& problem, bool has_survey)
      : u_(grid(problem)),
        previous_(grid(problem)),
        courant_squared_(grid(problem)),
        damping_(grid(problem)),
        wavelet_(problem.device, problem.series_steps),
        traces_(problem.device, {problem.extents[0], problem.series_steps}),
        has_survey_(has_survey) {
    const std::int64_t x = problem.extents[0] / 2, y = problem.extents[1] / 2,
                       z = problem.extents[2] / 4;
    record(problem, [&] {
      previous_ =
          (2 * u_ - (1 - damping_) * previous_ + courant_squared_ * hd::laplacian(u_, 1, 8)) /
          (1 + damping_);
      hd::swap(u_, previous_);
      if (!has_survey) return;
      hd::for_each(1, [&](const hd::Index&) { u_.at(x, y, z) += wavelet_[hd::step_index()]; });
      hd::probe(traces_, u_.slice(2, z - 2).slice(1, y));
    });
  }

  void start() override {
    u_ = 0.1 * ripple(u_, 0);
    previous_ = u_;
    courant_squared_ = 0.1 + 0.03 * ripple(u_, 1);
    Real sponge = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t n = u_.shape()[axis];
      const Real from_wall = hd::cast<float>(hd::min(u_.index(axis), n - 1 - u_.index(axis)));
      const Real depth = hd::max(1 - from_wall / (static_cast<double>(n) / 8), 0);
      sponge = sponge + depth * depth;
    }
    damping_ = 0.1 * sponge;

    std::vector<float> ricker(wavelet_.size());
    for (int step = 0; step < wavelet_.size(); ++step) {
      const double square = std::pow(0.25 * (step - 10), 2);
      ricker[step] = static_cast<float>((1 - 2 * square) * std::exp(-square));
    }
    wavelet_.write(ricker);
  }

  void show(Results& results) const override {
    results.add_field("u", u_);
    if (has_survey_) results.add_series("traces", traces_);
  }

  void define(Objective& objective) const override {
    objective.loss = [this] { return sum_of_squares(traces_); };
    objective.add_input("courant_squared", courant_squared_);
  }

 private:
  using Grid = hd::Field<float, 3>;

  static Grid grid(const Problem& problem) {
    return problem.field<float, 3>(hd::Boundary::fixed(0));
  }

  Grid u_, previous_, courant_squared_, damping_;
  hd::Array<float> wavelet_;
  hd::Field<float, 2> traces_;
  bool has_survey_;
};

}  // namespace

SolverPointer acoustic(const Problem& problem) { return std::make_unique<Acoustic>(problem, true); }
SolverPointer acoustic_bare(const Problem& problem) {
  return std::make_unique<Acoustic>(problem, false);
}

}  // namespace bench::solvers
