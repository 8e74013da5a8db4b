#include "runtime/poisson/progress.hpp"

#include <cmath>
#include <heddle/runtime/control.hpp>

#include "elements/fail.hpp"
#include "runtime/solvers/failure.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

constexpr std::int64_t most_uniform_iterations = 100, most_varying_iterations = 2000;
/// At the level of rounding, so many iterations without a smaller change are the end.
constexpr int patience = 8;

/// The share of a source's bulk that its mean may have from rounding.
double rounding_of_mean(double epsilon) { return std::max(64 * epsilon, usual_tolerance); }

Value truth(bool holds) { return make_constant(Type::boolean, Number(holds)); }

}  // namespace

Progress::Progress(const Problem& problem, const SolveOptions& options, Batch& batch)
    : problem_(problem),
      op_(problem.op),
      options_(options),
      batch_(batch),
      epsilon_(epsilon_of(op_.type)),
      is_sound_(truth(true)) {}

std::int64_t Progress::most_iterations() const {
  if (options_.max_iterations > 0) return options_.max_iterations;
  return op_.is_uniform() ? most_uniform_iterations : most_varying_iterations;
}

double Progress::tolerance() const {
  if (options_.tolerance == 0) return usual_tolerance;
  return std::max<double>(options_.tolerance, std::numeric_limits<float>::min());
}

void Progress::require(const Value& holds, std::string_view otherwise, const Values& values) {
  std::vector<NodeRef> nodes;
  for (const Value& value : values) nodes.push_back(value.node());
  fail_if(as_condition(is_sound_ & ~holds),
          fmt::format("solve_poisson for {} {}", describe(*problem_.x), otherwise), nodes,
          problem_.where);
  is_sound_ = is_sound_ & holds;
}

void Progress::survey(const Value& from_boundary, const Operator& whole) {
  batch_.largest(largest_first_residual_, magnitude(problem_.residual()));
  if (problem_.may_be_singular()) batch_.sum(total_x_, problem_.weighted(make_read(problem_.x)));
  survey_source(from_boundary, whole);
}

void Progress::survey_source(const Value& from_boundary, const Operator& whole) {
  const Value given = problem_.given(from_boundary);
  Figure total, bulk, cells, is_open;
  batch_.largest(largest_given_, magnitude(given));
  if (problem_.may_be_singular()) {
    batch_.sum(total, op_.times_volume(given));
    batch_.sum(bulk, problem_.weighted(magnitude(from_boundary) + problem_.bulk_of_b()));
    if (problem_.solid && problem_.solid->shape.rank > 0) {
      batch_.sum(cells, problem_.weighted(op_.constant(1)));
    } else {
      batch_.set(cells, op_.constant(static_cast<double>(problem_.x->shape.cells())));
    }
    batch_.largest(is_open, Value(0) < whole.centre());
  }
  batch_.submit();

  for (const ViewRef& lowest : problem_.lowest) {
    require(Value(0) <= make_read(lowest), "needs coefficients of 0 or more, but one is {}",
            {make_read(lowest)});
  }
  const Value first = (largest_first_residual_.memory ? largest_first_residual_ : largest_given_)();
  require(is_finite(largest_given_()) & is_finite(first),
          "starts with a residual of {}: an operand or a boundary value is not finite", {first});
  if (problem_.may_be_singular()) {
    const Value share = choose(is_open(), 0, ratio(op_.constant(1), cells()));
    const Value rounding = bulk() * share * rounding_of_mean(epsilon_);
    require(
        problem_.may_have_any_mean ? truth(true) : magnitude(total()) * share <= rounding,
        "has no solution: the rules fix it only up to a constant, so the right side with the "
        "boundary's values needs a mean of 0, not {}. If that is the rounding of terms which have "
        "cancelled, pass them as an expression, or subtract the mean",
        {-total() * share});
    batch_.set(share_, choose(is_sound_, share, 0));
    batch_.set(mean_given_, total() * share);
    batch_.set(mean_bulk_, ratio(bulk(), cells()));
  }
  const Value scale = ratio(op_.constant(1), largest_given_());
  batch_.set(scale_, choose(is_finite(scale), scale, 0));
  batch_.set(goes_on_, is_sound_);
  batch_.submit();
}

Value Progress::has_useless_guess() const {
  return goes_on_() & (largest_given_() <= largest_first_residual_() * epsilon_);
}

Value Progress::scaled_residual() const {
  if (!problem_.may_be_singular()) return problem_.residual() * scale_();
  return problem_.in_fluid(problem_.residual() - mean_given_()) * scale_();
}

void Progress::drop_mean_residual() {
  batch_.set(mean_given_, mean_given_() + mean_of(total_residual_()) * unit());
}

void Progress::measure() {
  const Value left = scaled_residual(), x = problem_.in_fluid(make_read(problem_.x));
  const Value terms = op_.centre() * x * scale_();
  if (stored_) batch_.set(stored_, op_.times_volume(left));
  batch_.sum(squares_, left * left);
  batch_.sum(term_squares_, terms * terms);
  batch_.sum(size_, magnitude(x));
  if (op_.has_varying_faces()) {
    batch_.sum(along_x_, op_.times_volume(left) * x);
    batch_.largest(top_, magnitude(x));
  }
  if (stored_ && problem_.may_be_singular()) {
    batch_.sum(total_residual_, op_.times_volume(left));
    batch_.sum(total_x_, op_.times_volume(x));
  }
  batch_.submit();
}

void Progress::begin(const ViewRef& stored, const Value& iterations) {
  stored_ = stored;
  batch_.submit();
  const Value given = problem_.given(problem_.from_boundary()) * scale_();
  batch_.sum(given_squares_, given * given);
  measure();
  batch_.set(least_change_, op_.constant(no_wall));
  batch_.set(idle_rounds_, 0);
  if (op_.has_varying_faces()) {
    batch_.set(calm_top_, op_.constant(0));
    batch_.set(has_drifted_, truth(false));
  }
  batch_.set(iterations_, iterations);
  batch_.set(has_settled_, truth(false));
  batch_.set(goes_on_, goes_on_() & ~is_within_tolerance());
  batch_.submit();
}

void Progress::accept_rounding() {
  if (options_.tolerance > 0) return;
  // No values of `x` leave much less than a fifth of a rounding.
  const double best = 0.1 * epsilon_ / usual_tolerance;
  const Value is_final = is_rounding(8) & (given_squares_() < term_squares_() * (best * best));
  batch_.set(has_settled_, is_final);
  batch_.set(goes_on_, goes_on_() & ~is_final);
  batch_.submit();
}

Value Progress::rounding_of_source() const {
  return greatest(mean_bulk_() * scale_() * (rounding_of_mean(epsilon_) / 4), 8 * epsilon_);
}

Value Progress::is_calm() const {
  const Value noise = rounding_of_source();
  const Value noise_squares = noise * noise * static_cast<double>(problem_.x->shape.cells());
  return is_rounding(2) | (squares_() <= least(noise_squares, given_squares_() * 1e-4));
}

Value Progress::find_drift(const Value& reach, const Value& pull) {
  if (options_.tolerance > 0) return truth(false);
  // The height of `x` when the residual first came down to rounding.
  const Value calm_top = choose(Value(0) < calm_top_(), calm_top_(), choose(is_calm(), top_(), 0));
  Value drifts =
      (Value(0) < calm_top) & (calm_top * 4 < top_() + reach) & (pull <= rounding_of_source());
  batch_.set(calm_top_, calm_top);
  batch_.set(has_drifted_, has_drifted_() | drifts);
  return drifts;
}

// Once the residual is mostly the rounding of `x`, only the changes tell of smooth errors.
Expr<bool> Progress::advance(const Figure& change) {
  batch_.submit();
  measure();
  const double negligible = (options_.tolerance > 0 ? 1 : 8) * epsilon_;
  const Value is_low = is_rounding(2);
  const Value idle_rounds = choose((change() < least_change_()) | ~is_low, 0, idle_rounds_() + 1);
  Value has_settled = is_low & ((change() <= size_() * negligible) | (patience <= idle_rounds));
  if (op_.has_varying_faces()) has_settled = has_settled | (has_drifted_() & is_calm());
  batch_.set(least_change_, choose(is_low, least(change(), least_change_()), no_wall));
  batch_.set(idle_rounds_, idle_rounds);
  batch_.set(has_settled_, has_settled);
  batch_.set(iterations_, iterations_() + goes_on_().as(Type::i64));
  batch_.set(goes_on_, goes_on_() & is_finite(squares_()) & ~has_settled & ~is_within_tolerance());
  batch_.submit();
  return as_condition(~goes_on_());
}

Value Progress::relative_residual() const {
  const Value share =
      choose(Value(0) < given_squares_(), squares_() / given_squares_(), squares_());
  return square_root(share);
}

Value Progress::is_within_tolerance() const { return relative_residual() <= tolerance(); }

Value Progress::is_rounding(double roundings) const {
  const double share = roundings * epsilon_;
  return is_finite(term_squares_()) &
         (squares_() <= (term_squares_() + given_squares_()) * (share * share));
}

// The transforms spread each value's rounding across the plane, so one row of each tells of all.
ViewRef Progress::finish_unmeasured() {
  Lattice rows = op_.cells();
  if (op_.rank() == 3) rows.shape.extents[1] = 1;
  Figure largest;
  batch_.largest(largest, magnitude(rows.read(problem_.x)));
  batch_.set(iterations_, (goes_on_() & (Value(0) < unit())).as(Type::i64));
  batch_.submit();
  require(is_finite(largest() * (1 / epsilon_)),
          "has a solution too large for its type: it reaches {}", {largest()});
  return iterations_.memory;
}

// In a closed pocket with a net source, `x` grows until its rounding hides the residual. Unlike
// rounding, that residual lies along `x`, where it is all that the right side has.
Value Progress::find_balance() {
  Figure given_along_x;
  const Value given = problem_.given(problem_.from_boundary());
  batch_.sum(given_along_x, problem_.weighted(given * scale_() * make_read(problem_.x)));
  batch_.submit();
  const Value has_pocket = find_drifted_pocket(problem_.in_fluid(given - mean_given_())),
              left = magnitude(along_x_());
  return (left <= size_() * std::sqrt(epsilon_)) &
         (left <= greatest(magnitude(given_along_x()) * 0.1, size_() * epsilon_)) & ~has_pocket;
}

// Beside all the other cells, a small pocket's source is lost in those sums. But what the cells
// above a level of `x` are given must flow out across that level, and not stay in the residual.
Value Progress::find_drifted_pocket(const Value& given) {
  Figure net, kept, bulk;

  // It rises gradually, since a sharp level might part cells that differ only by rounding.
  const Value x = make_read(problem_.x);
  const Value above = least(greatest(ratio(magnitude(x), top_()) * 100 - 90, 0), 1);
  const Value weight = problem_.weighted(choose(x < 0, -above, above));
  const Value rounding =
      greatest(magnitude(given), mean_bulk_()) * (rounding_of_mean(epsilon_) / 16);
  const Value moved = problem_.may_have_any_mean ? op_.constant(0) : magnitude(mean_given_());
  batch_.sum(net, weight * (given * scale_()));
  batch_.sum(kept, weight * scaled_residual());
  batch_.sum(bulk, magnitude(weight) * ((rounding + moved) * scale_()));
  batch_.submit();
  return (bulk() < magnitude(net())) & (magnitude(net()) * 0.5 < magnitude(kept()));
}

ViewRef Progress::finish() {
  Value is_solved = is_within_tolerance();
  const Value is_balanced = op_.has_varying_faces() ? find_balance() : truth(true);
  if (options_.tolerance == 0) is_solved = is_solved | (has_settled_() & is_balanced);
  if (op_.has_varying_faces()) {
    // Such values would hide the residual of the next solve too.
    const auto clear = [&] {
      const Value x = make_read(problem_.x);
      assign(problem_.x,
             (problem_.solid ? choose(make_read(problem_.solid), x, 0) : op_.constant(0)).node(),
             problem_.where);
    };
    heddle::when(as_condition(is_sound_ & ~is_solved & ~is_balanced), clear, problem_.where);
  }

  require(is_solved, "did not converge: the residual is {} of the right side after {} iterations",
          {relative_residual(), iterations_().as(op_.type)});
  return iterations_.memory;
}

}  // namespace heddle::detail::algorithms::poisson
