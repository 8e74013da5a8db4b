#include "runtime/poisson/gradients.hpp"

#include <cmath>
#include <heddle/runtime/control.hpp>

#include "runtime/poisson/cycle.hpp"
#include "runtime/poisson/progress.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

class Gradients {
 public:
  Gradients(const Problem& problem, const SolveOptions& options)
      : problem_(problem),
        op_(problem.op),
        cycle_(op_.on_equal_cells(problem.where), problem.where),
        direction_(op_.make_continued(problem.x->shape, problem.where)),
        batch_(op_.device, problem.where),
        progress_(problem, options, batch_) {}

  ViewRef run() {
    progress_.survey(problem_.from_boundary(), cycle_.on_one_cell());
    set_x(choose(progress_.has_useless_guess(), 0, may_drift() ? x() - progress_.mean_x() : x()));
    batch_.set(direction_, op_.constant(0));
    batch_.set(curvature_, op_.constant(0));
    if (op_.has_varying_faces()) {
      batch_.set(peak_, op_.constant(0));
      batch_.set(extent_, op_.constant(0));
    }
    progress_.begin(cycle_.residual(), 0);
    const auto iterate = [&] {
      cycle_.run();
      choose_step();
      return take_step();
    };
    repeat_at_most(progress_.most_iterations(), iterate, problem_.where);
    return progress_.finish();
  }

 private:
  bool may_drift() const { return problem_.may_be_singular(); }
  Value x() const { return make_read(problem_.x); }
  void set_x(const Value& value) {
    batch_.set(problem_.x, problem_.solid ? choose(make_read(problem_.solid), x(), value) : value);
  }

  /// The new direction is the cycle's correction, made conjugate to the last. Its products follow
  /// from theirs, so one sweep finds them all.
  void choose_step() {
    const Value z = make_read(cycle_.correction()), p = make_read(direction_);
    const Value left = make_read(cycle_.residual()),
                pull = -cycle_.finest().apply(cycle_.correction());
    Figure z_pull, p_pull, z_left, p_left, total_z, z_peak, z_extent;
    batch_.sum(z_pull, z * pull);
    batch_.sum(p_pull, p * pull);
    batch_.sum(z_left, z * left);
    batch_.sum(p_left, p * left);
    if (may_drift()) batch_.sum(total_z, problem_.weighted(z));
    if (op_.has_varying_faces()) {
      batch_.largest(z_peak, magnitude(problem_.in_fluid(z)));
      batch_.sum(z_extent, problem_.weighted(magnitude(z)));
    }
    batch_.submit();

    const Value overlap = ratio(p_pull(), curvature_());
    const Value is_new = overlap * p_pull() < z_pull() * (1 - std::sqrt(progress_.epsilon()));
    const Value memory = choose(is_new, -overlap, 0), curvature = z_pull() + memory * p_pull();
    Value slope = z_left() + memory * p_left();
    if (may_drift()) {
      const Value mean_z = progress_.mean_of(total_z());
      slope = slope - mean_z * progress_.total_residual();
      batch_.set(mean_z_, mean_z);
      progress_.drop_mean_residual();
    }
    batch_.set(memory_, memory);
    const Value step = ratio(slope, curvature) * progress_.unit();
    Value drifts = make_constant(Type::boolean, {});
    if (op_.has_varying_faces()) {
      const Value peak = z_peak() + magnitude(memory) * peak_(),
                  extent = z_extent() + magnitude(memory) * extent_();
      batch_.set(peak_, peak);
      batch_.set(extent_, extent);
      drifts = progress_.find_drift(magnitude(step) * peak, ratio(magnitude(slope), extent));
    }
    // Without a curvature, the next direction starts afresh.
    batch_.set(curvature_, choose(drifts, 0, curvature));
    batch_.set(step_, choose(drifts, 0, step));
    batch_.submit();
  }

  /// The loop runs once even if the guess will do, or the operands were refused.
  Expr<bool> take_step() {
    Value z = make_read(cycle_.correction());
    if (may_drift()) z = z - mean_z_();
    const Value p = problem_.in_fluid(z + memory_() * make_read(direction_)), change = step_() * p;
    const Value next = x() + (may_drift() ? change - progress_.mean_x() : change);
    Figure total_change;
    batch_.set(direction_, p);
    set_x(choose(progress_.goes_on(), next, x()));
    batch_.sum(total_change, magnitude(change));
    return progress_.advance(total_change);
  }

  const Problem& problem_;
  const Operator& op_;
  Cycle cycle_;
  ViewRef direction_;
  Batch batch_;
  Progress progress_;
  Figure curvature_, memory_, step_, mean_z_;
  Figure peak_, extent_;  // bounds of the direction's largest magnitude, and of their sum
};

}  // namespace

ViewRef solve_by_cycles(const Problem& problem, const SolveOptions& options) {
  return Gradients(problem, options).run();
}

}  // namespace heddle::detail::algorithms::poisson
