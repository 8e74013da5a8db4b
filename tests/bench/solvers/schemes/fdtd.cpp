// Yee's scheme for transverse magnetic waves in two dimensions.
#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class Yee : public Solver {
 public:
  void start() override {
    ez_ = 0.1 * ripple(ez_, 0);
    hx_ = 0;
    hy_ = 0;
  }

  void show(Results& results) const override {
    results.add_field("ez", ez_);
    results.add_field("hx", hx_);
    results.add_field("hy", hy_);
  }

 protected:
  Yee(const Problem& problem, const hd::Boundary& rule)
      : ez_(problem.field<float, 2>(rule)),
        hx_(problem.field<float, 2>(rule)),
        hy_(problem.field<float, 2>(rule)) {}

  static Real phase() { return 0.3 * hd::cast<float>(hd::step_index()); }

  void advance(const Real& permittivity = 1) {
    const double courant = 0.5;
    hx_ -= courant * (ez_(0, 1) - ez_);
    hy_ += courant * (ez_(1, 0) - ez_);
    ez_ += courant / permittivity * (hy_ - hy_(-1, 0) - hx_ + hx_(0, -1));
  }

  void drive() { middle_cell(ez_) += hd::sin(phase()); }

  hd::Field<float, 2> ez_, hx_, hy_;
};

class BareYee : public Yee {
 public:
  explicit BareYee(const Problem& problem) : Yee(problem, hd::Boundary::periodic()) {
    record(problem, [&] { advance(); });
  }
};

class LoopedYee : public BareYee {
 public:
  using BareYee::BareYee;

  void run(int steps) override {
    for (int step = 0; step < steps; ++step) program().run(1);
  }
};

class ProbedYee : public Yee {
 public:
  ProbedYee(const Problem& problem, const hd::Boundary& rule)
      : Yee(problem, rule), probes_(problem.device, {2, problem.series_steps}) {
    const std::int64_t nx = problem.extents[0], ny = problem.extents[1];
    record(problem, [&] {
      advance();
      drive();
      hd::probe(probes_, ez_, {{nx / 2 + 3, ny / 2}, {nx / 4, ny / 3}});
    });
  }

  void show(Results& results) const override {
    Yee::show(results);
    results.add_series("probes", probes_);
  }

 private:
  hd::Field<float, 2> probes_;
};

// In a material that is to be designed.
class DesignedYee : public Yee {
 public:
  explicit DesignedYee(const Problem& problem)
      : Yee(problem, hd::Boundary::fixed(0)), permittivity_(problem.field<float, 2>()) {
    record(problem, [&] {
      advance(permittivity_);
      drive();
    });
  }

  void start() override {
    Yee::start();
    permittivity_ = 1.5 + 0.4 * ripple(permittivity_, 1);
  }

  void define(Objective& objective) const override {
    objective.loss = [this] { return sum_of_squares(ez_); };
    objective.add_input("permittivity", permittivity_);
  }

 private:
  hd::Field<float, 2> permittivity_;
};

// Sums the Fourier transform of the whole field at the source's frequency.
class FourierYee : public Yee {
 public:
  explicit FourierYee(const Problem& problem)
      : Yee(problem, hd::Boundary::fixed(0)),
        re_(problem.field<float, 2>()),
        im_(problem.field<float, 2>()) {
    record(problem, [&] {
      advance();
      drive();
      re_ += ez_ * hd::cos(phase());
      im_ -= ez_ * hd::sin(phase());
    });
  }

  void show(Results& results) const override {
    Yee::show(results);
    results.add_field("re", re_);
    results.add_field("im", im_);
  }

 private:
  hd::Field<float, 2> re_, im_;
};

}  // namespace

SolverPointer fdtd_bare(const Problem& problem) { return std::make_unique<BareYee>(problem); }
SolverPointer fdtd_loop(const Problem& problem) { return std::make_unique<LoopedYee>(problem); }
SolverPointer fdtd_probes(const Problem& problem) {
  return std::make_unique<ProbedYee>(problem, hd::Boundary::periodic());
}
SolverPointer fdtd_small(const Problem& problem) {
  return std::make_unique<ProbedYee>(problem, hd::Boundary::fixed(0));
}
SolverPointer fdtd_design(const Problem& problem) { return std::make_unique<DesignedYee>(problem); }
SolverPointer fdtd_fourier(const Problem& problem) { return std::make_unique<FourierYee>(problem); }

}  // namespace bench::solvers
