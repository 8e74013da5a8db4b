// The cheapest step in three dimensions, with sources and receivers scattered all over it.
#include <random>
#include <vector>

#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

hd::Points<3> scattered(const Problem& problem, unsigned seed) {
  std::mt19937 bits(seed);
  std::vector<std::array<double, 3>> places(1000);
  for (auto& place : places) {
    for (int axis = 0; axis < 3; ++axis)
      place[axis] =
          static_cast<double>(bits()) / 0x1p32 * static_cast<double>(problem.extents[axis]);
  }
  return {problem.device, places};
}

class HeatPoints : public Solver {
 public:
  explicit HeatPoints(const Problem& problem)
      : u_(problem.field<float, 3>(hd::Boundary::periodic())),
        sources_(scattered(problem, 1)),
        receivers_(scattered(problem, 2)),
        powers_(problem.device, {sources_.size(), problem.series_steps}),
        traces_(problem.device, {receivers_.size(), problem.series_steps}) {
    record(problem, [&] {
      u_ += 0.1 * hd::laplacian(u_);
      hd::inject(u_, sources_, powers_.at(sources_.index(), hd::step_index()));
      hd::probe(traces_, u_, receivers_);
    });
  }

  void start() override {
    u_ = 0.1 + ripple(u_, 0);
    powers_ = 1 + ripple(powers_, 1);
  }

  void show(Results& results) const override {
    results.add_field("u", u_);
    results.add_series("traces", traces_);
  }

 private:
  hd::Field<float, 3> u_;
  hd::Points<3> sources_, receivers_;
  hd::Field<float, 2> powers_, traces_;
};

}  // namespace

SolverPointer heat_points(const Problem& problem) { return std::make_unique<HeatPoints>(problem); }

}  // namespace bench::solvers
