// Euler's equations between walls: minmod slopes, Toro's HLLC flux, and Heun's two stages.
#include "gas.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class MusclHllc : public Solver {
 public:
  explicit MusclHllc(const Problem& problem) : q_(walled(problem)), q1_(walled(problem)) {
    record(problem, [&] {
      const double dt = 0.15;
      q1_ = q_ + dt * rate(q_);
      q_ = 0.5 * (q_ + q1_ + dt * rate(q1_));
    });
  }

  void start() override { Air::start(q_); }
  void show(Results& results) const override { Air::show(q_, results); }

 private:
  using Air = Gas<2>;
  using State = Air::State;
  using Grid = hd::Field<Air::Cell, 2>;

  static Grid walled(const Problem& problem) {
    Grid q = problem.field<Air::Cell, 2>(hd::Boundary::mirror());
    for (const int axis : {0, 1}) {
      for (const hd::Side side : {hd::Side::low, hd::Side::high})
        q.component(1 + axis).set_boundary(axis, side, hd::Boundary::dirichlet(0));
    }
    return q;
  }

  static Real minmod(const Real& a, const Real& b) {
    return hd::select(a * b > 0, hd::select(hd::abs(a) < hd::abs(b), a, b), 0);
  }

  // The flux between the contact and the outer wave of one side.
  static State star_flux(const State& q, const Real& wave, const Real& contact, int axis) {
    const Real speed = q[1 + axis] / q[0], mass = q[0] * (wave - speed);
    State star = q / q[0];
    star[1 + axis] = contact;
    star[Air::energy] = star[Air::energy] + (contact - speed) * (contact + Air::pressure(q) / mass);
    return Air::flux(q, axis) + wave * (mass / (wave - contact) * star - q);
  }

  static State hllc(const State& left, const State& right, int axis) {
    const Real u_left = left[1 + axis] / left[0], u_right = right[1 + axis] / right[0];
    const Real c_left = Air::sound_speed(left), c_right = Air::sound_speed(right);
    const Real s_left = hd::min(u_left - c_left, u_right - c_right);
    const Real s_right = hd::max(u_left + c_left, u_right + c_right);
    const Real m_left = left[0] * (s_left - u_left), m_right = right[0] * (s_right - u_right);
    const Real contact =
        (Air::pressure(right) - Air::pressure(left) + m_left * u_left - m_right * u_right) /
        (m_left - m_right);
    return hd::select(
        contact >= 0,
        hd::select(s_left >= 0, Air::flux(left, axis), star_flux(left, s_left, contact, axis)),
        hd::select(s_right <= 0, Air::flux(right, axis), star_flux(right, s_right, contact, axis)));
  }

  static State rate(const State& q) {
    State total;
    for (const int axis : {0, 1}) {
      const State slope = hd::componentwise(minmod, backward_difference<2>(q, axis),
                                            forward_difference<2>(q, axis));
      const State flux = hllc(q + 0.5 * slope, along<2>(q - 0.5 * slope, axis, 1), axis);
      total = total - backward_difference<2>(flux, axis);
    }
    return total;
  }

  Grid q_, q1_;
};

}  // namespace

SolverPointer muscl_hllc(const Problem& problem) { return std::make_unique<MusclHllc>(problem); }

}  // namespace bench::solvers
