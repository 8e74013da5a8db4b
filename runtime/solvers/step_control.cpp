// Dormand and Prince's pair of orders 5 and 4, whose difference chooses the step.
#include <cmath>
#include <heddle/runtime/reductions.hpp>
#include <heddle/solvers/integrators.hpp>

#include "elements/fail.hpp"
#include "runtime/algebra/term.hpp"
#include "runtime/algorithms/value.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/solvers/stepper.hpp"

namespace heddle::detail {
namespace {
namespace embedded_pair {

using Weights = std::array<double, 7>;
struct Stage {
  double time;
  Weights weights;  // of the earlier stages' rates
};
/// Those after the start. The last is the result.
constexpr std::array<Stage, 6> stages{
    {{1.0 / 5, {1.0 / 5}},
     {3.0 / 10, {3.0 / 40, 9.0 / 40}},
     {4.0 / 5, {44.0 / 45, -56.0 / 15, 32.0 / 9}},
     {8.0 / 9, {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729}},
     {1, {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656}},
     {1, {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}}}};
constexpr Weights error_weights{71.0 / 57600,      0,          -71.0 / 16695, 71.0 / 1920,
                                -17253.0 / 339200, 22.0 / 525, -1.0 / 40};

constexpr double safety = 0.9, least_factor = 0.2, greatest_factor = 5;
/// The error of an attempt that has left the finite numbers, as too long a step may. An infinite
/// error stands for a start that no step can mend.
constexpr double worst_error = 1e30;

NodeRef operator&(const NodeRef& a, const NodeRef& b) { return combine(Op::bit_and, a, b); }
NodeRef operator|(const NodeRef& a, const NodeRef& b) { return combine(Op::bit_or, a, b); }
NodeRef operator~(const NodeRef& a) { return combine(Op::bit_not, a); }
NodeRef lesser(const NodeRef& a, const NodeRef& b) { return combine(Op::min, a, b); }
NodeRef greater(const NodeRef& a, const NodeRef& b) { return combine(Op::max, a, b); }
NodeRef is_finite(const NodeRef& a) { return make_op(Op::isfinite, Type::boolean, a); }
NodeRef is_at_most(const NodeRef& a, const NodeRef& b) {
  return make_op(Op::less_equal, Type::boolean, a, b);
}

using algorithms::epsilon_of;

void check_control(const StepControl& control, const Equations& equations) {
  const Where where = equations.where;
  if (!(control.absolute > 0) || std::isinf(control.absolute))
    fail(where, "the absolute tolerance must be positive and finite, not {}", control.absolute);
  if (!(control.largest_step > 0))
    fail(where, "the largest step must be positive, not {}", control.largest_step);
  for (const ViewRef& unknown : equations.unknowns) {
    const Type type = live(unknown, where).placement.type;
    if (!is_floating(type)) continue;
    check_baked(loaded_type(type), Number(control.absolute), where);
    if (!(control.relative >= epsilon_of(type) && control.relative < 1)) {
      fail(where,
           "the relative tolerance must lie between {:.2g}, the rounding of {}, and 1, not {}",
           epsilon_of(type), name_of(type), control.relative);
    }
  }
}

void check_clock(const View& time, const View& dt, const Equations& equations) {
  const Where where = equations.where;
  if (time.grid == dt.grid) fail(where, "{} is both the time and its step", describe(time));
  for (const View* own : {&time, &dt}) {
    for (const ViewRef& unknown : equations.unknowns) {
      check_same_device(*own->grid, *unknown->grid, where);
      if (unknown->grid == own->grid) {
        fail(where, "{} is the {}, which step control sets: leave it out of the unknowns",
             describe(*own), own == &time ? "time" : "step");
      }
    }
  }
}

Nodes weighted_sum(const Weights& weights, const std::vector<Nodes>& rates) {
  Nodes sums(rates.front().size());
  for (std::size_t stage = 0; stage < rates.size(); ++stage) {
    for (std::size_t k = 0; k < sums.size() && weights[stage] != 0; ++k)
      accumulate(sums[k], weighted(weights[stage], rates[stage][k]));
  }
  return sums;
}

/// One number of the state, over an attempt.
struct Trial {
  NodeRef start, first_rate, result, error;

  /// As a multiple of what the tolerances allow.
  NodeRef scaled_error(const StepControl& control) const {
    const auto number = [&](double value) { return make_host_number(start->type, Number(value)); };
    const NodeRef allowed = number(control.absolute) +
                            number(control.relative) * greater(magnitude(start), magnitude(result));
    const NodeRef worst = constant_like(start, worst_error);
    const NodeRef scaled = combine(Op::fmin, magnitude(error) / allowed, worst);
    return choose(is_finite(start) & is_finite(first_rate),
                  choose(is_finite(result), scaled, worst), constant_like(start, HUGE_VAL));
  }
};

/// A maximum has no order of summation, so any number of ranks takes the same steps.
NodeRef largest_of(const Nodes& errors, Type type, Where where) {
  NodeRef largest = make_constant(type, {});
  std::vector<Reducing> over_cells;
  for (const NodeRef& error : errors) {
    if (error->shaped != nullptr) {
      over_cells.push_back({ReductionKind::max, error, where});
    } else {
      largest = greater(largest, make_convert(type, error));
    }
  }
  if (over_cells.empty()) return largest;
  for (const ViewRef& each : submit_reductions(over_cells))
    largest = greater(largest, make_convert(type, make_read(each)));
  return largest;
}

/// The times of one attempt.
struct Interval {
  Interval(const ViewRef& time, const ViewRef& dt, const TimeValue& end_time,
           const StepControl& control, Where where) {
    const Type type = time->placement.type;
    const Nodes given =
        lasting({make_read(time), make_read(dt), time_value_as(type, end_time)}, where);
    start = given[0];
    asked = given[1];
    end = given[2];
    allowed = lesser(asked, make_host_number(type, Number(control.largest_step)));
    target = greater(start, lesser(start + allowed, end));
    // So the state moves as far as the rounded time does.
    length = target - start;
  }

  NodeRef has_room() const { return is_less(start, target) & is_finite(length); }

  NodeRef next_step(const NodeRef& error, const NodeRef& is_accepted) const {
    const auto constant = [&](double value) { return constant_like(error, value); };
    const NodeRef factor = constant(safety) * combine(Op::pow, error, constant(-1.0 / 5));
    const NodeRef next = lesser(length, allowed) *
                         lesser(greater(factor, constant(least_factor)), constant(greatest_factor));
    // A step that the end has cut short says little about the next.
    return choose(is_accepted & is_equal(target, end), greater(next, allowed), next);
  }

  NodeRef start, asked, end, allowed, target, length;
};

/// Decides on the attempt, and sets the time and the step. Returns whether the end is reached.
ViewRef conclude(const Interval& interval, const NodeRef& largest_error, const ViewRef& time,
                 const ViewRef& dt, const ViewRef& is_accepted, Where where) {
  using algorithms::required;
  const NodeRef is_over = is_at_most(interval.end, interval.start);
  const NodeRef is_sound = is_finite(largest_error), can_step = is_sound & interval.has_room();
  const NodeRef accepts = can_step & is_at_most(largest_error, constant_like(largest_error, 1));
  const NodeRef new_time = choose(accepts, interval.target, interval.start);
  algorithms::Value new_step =
      choose(can_step, interval.next_step(largest_error, accepts), interval.asked);
  new_step = required(new_step, is_over | is_sound, Requirement::finite_state);
  new_step = required(new_step, is_over | ~is_sound | can_step, Requirement::usable_step);
  ViewRef has_arrived = make_scalar(device_of(time), Type::boolean);
  assign_each(std::array{time, dt, is_accepted, has_arrived},
              {new_time, new_step.node(), accepts, is_at_most(interval.end, new_time)}, where);
  return has_arrived;
}

}  // namespace embedded_pair
}  // namespace

ViewRef attempt_step(const Equations& equations, const ViewRef& time, const ViewRef& dt,
                     const TimeValue& end, const StepControl& control) {
  using namespace embedded_pair;
  const Where where = equations.where;
  check_control(control, equations);
  check_clock(live(time, where), live(dt, where), equations);
  check_time_value(end, "the end time", where);
  const Interval interval(time, dt, end, control, where);
  Stepper stepper(equations, TimeValue(interval.length));

  const auto [start, first_rates] = stepper.begin();
  std::vector<Nodes> rates{first_rates};
  for (const Stage& stage : stages) {
    stepper.enter_stage(stepper.moved(start, 1, weighted_sum(stage.weights, rates)));
    const NodeRef elapsed = weighted(stage.time, interval.length);
    assign(time, stage.time == 1 ? interval.target : interval.start + elapsed, where);
    rates.push_back(stepper.lasting_rates());
  }

  Nodes errors = stepper.change(1, weighted_sum(error_weights, rates)), results = stepper.values();
  for (std::size_t k = 0; k < errors.size(); ++k) {
    const Trial trial{start[k], first_rates[k], results[k], errors[k]};
    errors[k] = between_walls(trial.scaled_error(control), *equations.unknowns[k], where);
  }
  const ViewRef is_accepted = make_scalar(device_of(time), Type::boolean);
  ViewRef has_arrived = conclude(interval, largest_of(errors, time->placement.type, where), time,
                                 dt, is_accepted, where);
  results = stepper.values();
  for (std::size_t k = 0; k < results.size(); ++k)
    results[k] = choose(make_read(is_accepted), results[k], start[k]);
  stepper.store(results);
  return has_arrived;
}

}  // namespace heddle::detail
