#include "runtime/krylov/vectors.hpp"

#include <cmath>
#include <limits>

#include "runtime/memory/ties.hpp"
#include "runtime/solvers/stepper.hpp"

namespace heddle::detail::algorithms::krylov {
namespace {

/// The sum over the leaves of `a * b`, in each cell.
NodeRef products(const Vector& a, const Vector& b) {
  Values terms;
  for (std::size_t k = 0; k < a.leaves.size(); ++k)
    terms.push_back(Value(a.leaves[k]) * b.leaves[k]);
  return combine(ReductionKind::sum, terms).node();
}

Value word(std::uint32_t number) { return Value(number).as(Type::u32); }

Value scrambled(Value bits) {
  bits = (bits ^ (bits >> 15)) * word(0x85ebca6b);
  return (bits ^ (bits >> 13)) * word(0xc2b2ae35);
}

}  // namespace

Vector operator+(Vector a, const Vector& b) {
  for (std::size_t k = 0; k < a.leaves.size(); ++k)
    a.leaves[k] = (Value(a.leaves[k]) + b.leaves[k]).node();
  return a;
}

Vector operator-(Vector a, const Vector& b) {
  for (std::size_t k = 0; k < a.leaves.size(); ++k)
    a.leaves[k] = (Value(a.leaves[k]) - b.leaves[k]).node();
  return a;
}

Vector operator*(const Value& factor, Vector v) {
  for (NodeRef& leaf : v.leaves) leaf = (factor * Value(leaf)).node();
  return v;
}

// The shifted reads of a view reach into the cells around it, so each field is like the parent.
WorkVector::WorkVector(const LinearSystem& system, Beyond beyond) : where_(system.where) {
  for (const ViewRef& unknown : system.unknowns) {
    const ViewRef parent = parent_of(*unknown), field = make_field_like(parent);
    if (beyond == Beyond::homogeneous) {
      tie_homogeneous_stage(field->grid, *unknown->grid);
    } else {
      tie_stage(field->grid, *unknown->grid);
      if (!unknown->covers_grid()) assign(field, make_read(parent), where_);
    }
    View cells = *field;
    cells.shape = unknown->shape;
    cells.placement.axes = unknown->placement.axes;
    cells.staggering = unknown->staggering;
    leaves_.push_back(std::make_shared<const View>(std::move(cells)));
  }
}

WorkVector::operator Vector() const { return {reads_of(leaves_)}; }

void WorkVector::set(const Vector& value) const { assign_each(leaves_, value.leaves, where_); }

void WorkVector::clear() const {
  set({Nodes(leaves_.size(), make_constant(leaves_.front()->placement.type, {}))});
}

Vector WorkVector::noise(const Value& seed) const {
  constexpr std::array<std::uint32_t, max_rank> strides{0x9e3779b1, 0x7feb352d, 0x2c1b3c6d,
                                                        0x297a2d39};
  Vector result;
  for (const ViewRef& leaf : leaves_) {
    const auto stream = seed.as(Type::u32) * leaves_.size() + (result.leaves.size() + 1);
    Value bits = scrambled(stream);
    for (int axis = 0; axis < leaf->shape.rank; ++axis)
      bits = bits + Value(make_coordinate(leaf, axis)).as(Type::u32) * word(strides[axis]);
    const Value whole = scrambled(bits).bits_as(Type::i32).as(leaf->placement.type);
    result.leaves.push_back((whole * 0x1p-31).node());
  }
  return result;
}

Register::Register(const LinearSystem& system, const Value& initial)
    : view_(make_scalar(device_of(system.unknowns.front()), initial.type())), where_(system.where) {
  set(initial);
}

void Register::set(const Value& value) const {
  assign(view_, value.as(view_->placement.type).node(), where_);
}

Values dots(std::initializer_list<std::pair<Vector, Vector>> pairs, Where where) {
  std::vector<Reducing> reductions;
  for (const auto& [a, b] : pairs)
    reductions.push_back({ReductionKind::sum, products(a, b), where});
  const Nodes sums = reads_of(submit_reductions(reductions));
  return {sums.begin(), sums.end()};
}

Value largest_magnitude(const Vector& v, Where where) {
  Values sizes;
  for (const NodeRef& leaf : v.leaves) sizes.push_back(magnitude(leaf));
  const Reducing largest{ReductionKind::max, combine(ReductionKind::max, sizes).node(), where};
  return make_read(submit_reductions({&largest, 1}).front());
}

// One sweep sums the squares at three scales, of which one is in range.
Value root_mean_square(const Vector& v, Where where) {
  const bool is_double = v.leaves.front()->type == Type::f64;
  const double wide = is_double ? 0x1p600 : 0x1p80, tiny = is_double ? 0x1p-600 : 0x1p-60;
  const Vector shrunk = 1 / wide * v, grown = wide * v;
  const Values sums = dots({{shrunk, shrunk}, {v, v}, {grown, grown}}, where);
  const auto root = [&](const Value& sum) { return root_of(sum / count_of(v)); };
  const Value in_range = choose(sums[1] < tiny, root(sums[2]) / wide, root(sums[1]));
  return choose(is_finite(sums[1]), in_range, root(sums[0]) * wide);
}

double count_of(const Vector& v) {
  return static_cast<double>(v.leaves.front()->shaped->shape.cells() * std::ssize(v.leaves));
}

Value ratio_or_zero(const Value& a, const Value& b) {
  const Value ratio = a / b;
  return choose(is_finite(ratio), ratio, 0);
}

Value power_of_two_near(const Value& value) {
  const bool is_double = value.type() == Type::f64;
  const double smallest =
      is_double ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
  const Value exponent = is_double ? Value(std::uint64_t{0x7ff} << 52) : word(0xffU << 23);
  const Value power = (value.bits_as(exponent.type()) & exponent).bits_as(value.type());
  return least(greatest(power, smallest), 1 / smallest);
}

}  // namespace heddle::detail::algorithms::krylov
