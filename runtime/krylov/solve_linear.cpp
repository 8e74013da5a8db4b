// Only the true residual decides whether a solve has converged. Each pass of a method starts from
// it, which also mends a breakdown and the drift of a recurrence.
#include <cmath>
#include <heddle/runtime/control.hpp>

#include "elements/boundary_rule.hpp"
#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/krylov/pass.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/solvers/failure.hpp"
#include "runtime/solvers/stepper.hpp"

namespace heddle::detail {
namespace algorithms::krylov {
namespace {

constexpr double default_tolerance = 1e-10;
/// More than can halve a double.
constexpr std::int64_t most_passes = 10'000;
/// Where `apply` rounds more than its argument does, the residual stalls at some roundings.
constexpr double stalled_roundings = 16;
/// Rounding excuses a residual only if that is so many times less than any that was reached with
/// far less rounding. Otherwise the solution has grown for nothing, as along a null space.
constexpr double least_gain = 4, proven_roundings = least_gain * stalled_roundings;

void check_system(const LinearSystem& system) {
  const Where where = system.where;
  require_outside_kernel("solve_linear", where);
  const View& first = writable(system.unknowns.front(), where);
  for (std::size_t k = 0; k < system.unknowns.size(); ++k) {
    const Type type = system.unknowns[k]->placement.type;
    if ((type != Type::f32 && type != Type::f64) || type != first.placement.type) {
      fail(where, "solve_linear needs numbers that are all float or all double, but {} holds {}",
           describe(first), name_of(type));
    }
    if (const std::string why = obstacle_to_solve(*system.unknowns[k]->grid); !why.empty())
      fail(where, "{}", why);
    const View* shaped = system.right_side[k]->shaped;
    if (shaped != nullptr && shaped->shape != first.shape) {
      fail(where, "shapes differ: solve_linear solves for {}, but b is an expression of {}",
           describe(first), describe(*shaped));
    }
  }
  const SolveOptions& options = system.options;
  if (!(options.tolerance >= 0) || std::isinf(options.tolerance))
    fail(where, "a tolerance is positive, or 0 for the default; not {}", options.tolerance);
  if (options.max_iterations < 0) {
    fail(where, "max_iterations is positive, or 0 for the default; not {}", options.max_iterations);
  }
}

/// Its sizes are root mean squares. The unknowns stay as they are until `finish`, so the operator
/// may read them.
class Refinement {
 public:
  /// `name` is for its errors.
  Refinement(const LinearSystem& system, const char* name) : system_(system), name_(name) {
    right_side_.set({system.right_side});
    solution_.clear();
  }

  /// Leaves the solution, or the first guess if it fails.
  void run() const {
    residual_.clear();
    residual_.set(apply(residual_));
    offset_.set(largest_magnitude(residual_, where_));
    reference_.set(measure_residual());
    if (!has_tolerance()) {
      const Vector ones{Nodes(system_.unknowns.size(), Value(1).as(type_).node())};
      rounding_of_one_.set(measure_rounding(ones));
    }
    solution_.set({reads_of(system_.unknowns)});
    repeat_at_most(
        most_passes, [&] { return as_condition(refine()); }, where_);
    report_failure();
    Vector values = solution_;
    const Nodes guess = reads_of(system_.unknowns);
    // No other residual than 0 is small beside a right side of 0.
    const Value is_zero = (reference_.get() == 0) & ~(size_.get() == 0);
    for (std::size_t k = 0; k < guess.size(); ++k)
      values.leaves[k] =
          choose(has_converged_.get(), choose(is_zero, 0, values.leaves[k]), guess[k]).node();
    solution_.set(values);
  }

  Vector residual() const {
    const Vector product = apply(solution_);
    return right_side_ - product;
  }
  void finish() const { assign_each(system_.unknowns, Vector(solution_).leaves, where_); }
  const ViewRef& iterations() const { return iterations_.view(); }
  std::shared_ptr<const Equation> equation() const { return equation_; }

 private:
  Vector apply(const Vector& v) const { return mapped_by(system_.apply, v, "apply", where_); }
  Register real(double value) const { return {system_, Value(value).as(type_)}; }
  Register flag() const { return {system_, make_constant(Type::boolean, {})}; }
  bool has_tolerance() const { return system_.options.tolerance > 0; }
  double tolerance() const {
    return has_tolerance() ? system_.options.tolerance : default_tolerance;
  }

  Value measure_residual() const {
    residual_.set(residual());
    return root_mean_square(residual_, where_);
  }

  /// The residual that comes of changing each number by about its last bit.
  Value measure_rounding(Vector values) const {
    const WorkVector change(system_);
    const Vector noise = Value(2 * epsilon_of(type_)) * solution_.noise(0);
    for (std::size_t k = 0; k < values.leaves.size(); ++k)
      values.leaves[k] = (Value(noise.leaves[k]) * values.leaves[k]).node();
    change.set(values);
    change.set(apply(change));
    return root_mean_square(change, where_);
  }
  Value rounding_of_right_side() const { return reference_.get() * epsilon_of(type_); }

  /// Rounding excuses only so much, or a singular system would pass with a huge solution.
  Value excused(const Value& size) const {
    return least(least(size, proven_.get() / least_gain),
                 reference_.get() * (type_ == Type::f64 ? 1e-5 : 0.1));
  }

  Value is_sound() const {
    return (offset_.get() == 0) & is_finite(reference_.get()) & is_finite(size_.get());
  }
  /// In a row. A pass is futile unless it halves the true residual. Conjugate gradients would only
  /// take the same way again.
  int most_futile_passes() const { return system_.options.conjugate_gradients ? 2 : 4; }
  Value has_iterations_left() const { return iterations_.get() < most_iterations(system_.options); }

  /// Returns whether the solve has ended.
  Value refine() const {
    const Value size = measure_residual();
    const Value rounding = has_tolerance() ? Value(0).as(type_)
                                           : measure_rounding(solution_) + rounding_of_right_side();
    note_proven(size, rounding);
    const Value is_futile = ~(size < least_size_.get() * 0.5);
    const Value allowed =
        greatest(reference_.get() * tolerance(),
                 excused(rounding * choose(is_futile, Value(stalled_roundings).as(type_), 1)));
    size_.set(size);
    futile_passes_.set(choose(is_futile, futile_passes_.get() + 1, 0));
    has_converged_.set((is_sound() & (size <= allowed)) |
                       ((offset_.get() == 0) & (reference_.get() == 0)));
    least_size_.set(least(size, least_size_.get()));
    const Register goes_on(system_, is_sound() & ~has_converged_.get() & has_iterations_left() &
                                        (futile_passes_.get() < most_futile_passes()));
    // A later pass aims lower, since the true residual has proved larger than the method's own.
    const Value aim = reference_.get() * tolerance();
    // What rounding allows shows only near the solution, and in float it soon decides.
    const bool looks_early = !has_tolerance() && type_ == Type::f32;
    const Value resolved = size * (looks_early ? 3e-5 : 4 * epsilon_of(type_));
    // Rounding's residual is rough. A smooth one that hides in it stands for a far larger error.
    const Value below_rounding = excused(rounding) * 0x1p-7;
    const Register target(
        system_, greatest(greatest(choose(iterations_.get() == 0, aim, aim * 0.25), resolved),
                          greatest(below_rounding, attainable_.get())));
    const Register present_rounding(system_, rounding);
    heddle::when(
        as_condition(goes_on.get()), [&] { correct(target.get(), present_rounding.get()); },
        where_);
    return ~goes_on.get();
  }

  void note_proven(const Value& size, const Value& rounding) const {
    proven_.set(
        Value::arithmetic(Op::fmin, greatest(size, rounding * proven_roundings), proven_.get()));
  }

  /// Where no solution exists, a correction grows along the null space, and soon rounds by more
  /// than the residual that a shorter one has left. Gives that residual then, or else 0.
  Value unsolvable_part(const PassResult& pass, const Value& present_rounding) const {
    const Value rounding = measure_rounding(pass.correction),
                expected = rounding_of_one_.get() * root_mean_square(pass.correction, where_);
    // It may lie where the operator is larger than elsewhere.
    const Value proven = pass.proven_size * greatest(ratio_or_zero(rounding, expected), 1);
    note_proven(proven, present_rounding);
    const Value is_telling =
        greatest(present_rounding, reference_.get() * default_tolerance) < rounding;
    return choose(is_telling & (proven < rounding), proven, 0);
  }

  /// A pass that has strayed from its best is thrown away. If that best was a gain, the next one
  /// takes the same way and stops there.
  void correct(const Value& target, const Value& rounding) const {
    const Value is_cautious = (futile_passes_.get() % 2 == 1) & (attainable_.get() == 0);
    const PassResult pass =
        run_pass(system_, {residual_, size_.get(), target, seed_, is_cautious, iterations_,
                           rounding_of_one_.get() * proven_roundings, *equation_});
    const Value floor = has_tolerance() ? Value(0).as(type_) : unsolvable_part(pass, rounding);
    const Value last = pass.last_size, best = greatest(pass.least_size, floor * 2);
    const Value is_kept = (last < size_.get()) & (last <= best * 4) & (floor == 0);
    const Value returns = ~is_kept & (best * 4 < size_.get());
    Vector corrected = solution_ + pass.correction;
    const Vector old = solution_;
    for (std::size_t k = 0; k < old.leaves.size(); ++k)
      corrected.leaves[k] = choose(is_kept, corrected.leaves[k], old.leaves[k]).node();
    solution_.set(corrected);
    attainable_.set(choose(returns, best * 1.5, 0));
    seed_.set(choose(returns, seed_.get(), seed_.get() + 1));
    has_met_nan_.set(~is_finite(last));
  }

  void report_failure() const {
    Value is_open = ~has_converged_.get();
    const auto fail_for = [&](const Value& cause, const std::string& message, const Nodes& shown) {
      fail_if(as_condition(is_open & cause), message, shown, where_);
      is_open = is_open & ~cause;
    };
    fail_for((0 < offset_.get()) & is_finite(offset_.get()),
             "the operator of " + name_ +
                 " is not linear: for 0 it gives up to {}; move what does "
                 "not depend on its argument to b",
             {offset_.get().node()});
    fail_for(~is_sound(),
             name_ +
                 " cannot converge: there is NaN or infinity in b, in x or in what the "
                 "operator gives",
             {});
    const std::string state = name_ + " did not converge" +
                              (has_tolerance() ? fmt::format(" to {:g}", tolerance()) : "") +
                              ": after {} iterations its relative residual is {}";
    const Nodes shown{iterations_.get().as(type_).node(),
                      (least_size_.get() / reference_.get()).node()};
    fail_for(has_met_nan_.get(), state + ", and a lambda has given NaN or infinity", shown);
    fail_for(~has_iterations_left(), state + ", and max_iterations allows no more", shown);
    fail_for(is_open,
             state + ", and it stalls or diverges. The system may be singular" +
                 (system_.options.conjugate_gradients ? ", or not symmetric and definite," : "") +
                 " or need a preconditioner" +
                 (has_tolerance() ? ", or rounding may not allow the tolerance" : ""),
             shown);
  }

  const LinearSystem& system_;
  std::string name_;
  Where where_ = system_.where;
  Type type_ = system_.unknowns.front()->placement.type;
  WorkVector right_side_{system_}, residual_{system_};
  WorkVector solution_{system_, WorkVector::Beyond::same};
  std::shared_ptr<Equation> equation_ =
      std::make_shared<Equation>(Equation{solution_.views(), residual_.views()});
  Register offset_ = real(0);     // what the operator gives for 0
  Register reference_ = real(0);  // the right side, with the boundary's values moved there
  Register size_ = real(0), least_size_ = real(HUGE_VAL);  // of the true residual
  Register attainable_ = real(0), rounding_of_one_ = real(0);
  Register proven_ = real(HUGE_VAL);  // the least residual that was far above its rounding
  Register iterations_{system_, std::int64_t{0}}, futile_passes_{system_, 0}, seed_{system_, 1};
  Register has_converged_ = flag(), has_met_nan_ = flag();
};

/// The operator is what the residual loses.
void solve_for_derivative(const Substitute::Application& map, const SolveOptions& options,
                          Where where) {
  const auto apply = [&](const Nodes& v) { return (-1 * Vector{map.multiply(v)}).leaves; };
  LinearSystem system{
      {map.to.begin(), map.to.end()}, apply, reads_of(map.from), {}, options, where};
  if (map.precondition) system.precondition.emplace(map.precondition);
  for (const ViewRef& change : map.to)
    assign(change, make_constant(change->placement.type, {}), where);
  const Refinement solve(system, "the derivative of solve_linear");
  solve.run();
  solve.finish();
}

ViewRef record_solve(const LinearSystem& system) {
  // The grids that are made meanwhile are the solve's own.
  const auto serials = std::make_shared<std::array<std::uint64_t, 2>>();
  const auto is_foreign = [serials](const Grid& grid) {
    return storage_of(grid).serial <= serials->front() || storage_of(grid).serial > serials->back();
  };
  const Shape& shape = system.unknowns.front()->shape;
  serials->front() = GridStorage::last_serial;
  const Refinement solve(system, "solve_linear");
  record_with({.results = solve.equation()->solution,
               .sources = {},
               .apply = {},
               .source_shape = shape,
               .is_foreign = is_foreign},
              [&] { solve.run(); });
  serials->back() = GridStorage::last_serial;
  const auto invert = [options = system.options,
                       where = system.where](const Substitute::Application& map) {
    solve_for_derivative(map, options, where);
  };
  record_with({.results = system.unknowns,
               .sources = is_recording_program() ? solve.residual().leaves : Nodes(),
               .apply = invert,
               .source_shape = shape,
               .equation = solve.equation(),
               .is_foreign = is_foreign},
              [&] { solve.finish(); });
  return solve.iterations();
}

}  // namespace
}  // namespace algorithms::krylov

ViewRef submit_linear_solve(const LinearSystem& system) {
  using namespace algorithms::krylov;
  check_system(system);
  if (system.unknowns.front()->shape.cells() == 0) return Register(system, std::int64_t{0}).view();
  return record_solve(system);
}

}  // namespace heddle::detail
