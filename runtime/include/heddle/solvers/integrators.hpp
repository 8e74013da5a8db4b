// Explicit Runge-Kutta steps. A `state` is a field, a Scalar, or a `std::tie` of them. The `rate`
// takes an `Expr` for each, and returns its rate of change, or a `std::tuple` of those.
#pragma once

#include <heddle/solvers/unknowns.hpp>
#include <limits>

namespace heddle {

/// A step is accepted if its error is at most `absolute + relative * abs(u)` in every number.
struct StepControl {
  double relative = 1e-3;
  double absolute = 1e-6;
  double largest_step = std::numeric_limits<double>::infinity();
};

namespace detail {

enum class Integrator : std::uint8_t { heun, ssp_rk3, rk4, low_storage_rk4 };
void take_step(Integrator integrator, const Equations& equations, const TimeValue& dt);

template <class State, class Rate>
void integrate(Integrator integrator, State& state, const TimeValue& dt, Rate& rate, Where where) {
  with_equations(state, rate, where,
                 [&](const Equations& equations) { take_step(integrator, equations, dt); });
}

/// Returns the memory of a Scalar that says whether `time` has reached `end`.
ViewRef attempt_step(const Equations& equations, const ViewRef& time, const ViewRef& dt,
                     const TimeValue& end, const StepControl& control);

}  // namespace detail

/// Of order 2, in 2 stages. It preserves strong stability.
template <class State, class Rate>
void heun(State&& state, const detail::TimeValue& dt, Rate&& rate,
          detail::Where where = detail::Where::current()) {
  detail::integrate(detail::Integrator::heun, state, dt, rate, where);
}

/// Shu and Osher's, of order 3, in 3 stages. It preserves strong stability.
template <class State, class Rate>
void ssp_rk3(State&& state, const detail::TimeValue& dt, Rate&& rate,
             detail::Where where = detail::Where::current()) {
  detail::integrate(detail::Integrator::ssp_rk3, state, dt, rate, where);
}

/// The classic one, of order 4, in 4 stages.
template <class State, class Rate>
void rk4(State&& state, const detail::TimeValue& dt, Rate&& rate,
         detail::Where where = detail::Where::current()) {
  detail::integrate(detail::Integrator::rk4, state, dt, rate, where);
}

/// Carpenter and Kennedy's, of order 4, in 5 stages that share one extra copy of the state.
template <class State, class Rate>
void low_storage_rk4(State&& state, const detail::TimeValue& dt, Rate&& rate,
                     detail::Where where = detail::Where::current()) {
  detail::integrate(detail::Integrator::low_storage_rk4, state, dt, rate, where);
}

/// One attempt at a step of order 5, no further than `end`. If it meets the tolerances, the state
/// and `time` advance. Either way `dt` becomes the next step to try. The result is whether `time`
/// has reached `end`, after which an attempt changes nothing.
template <class State, class T, class Rate>
Scalar<bool> dormand_prince(State&& state, Scalar<T>& time, Scalar<T>& dt,
                            const detail::TimeValue& end, Rate&& rate,
                            const StepControl& control = {},
                            detail::Where where = detail::Where::current()) {
  using namespace detail;
  static_assert(std::floating_point<T>, "heddle: the time and its step are float or double");
  const auto attempt = [&](const Equations& equations) {
    return attempt_step(equations, Inside::handle(time), Inside::handle(dt), end, control);
  };
  return {Inside{}, with_equations(state, rate, where, attempt)};
}

}  // namespace heddle
