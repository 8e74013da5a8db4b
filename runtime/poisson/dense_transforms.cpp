#include "runtime/poisson/dense_transforms.hpp"

#include <algorithm>

#include "runtime/device/device_state.hpp"
#include "runtime/poisson/modes.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

constexpr std::int64_t most_cells_on_an_axis = 512;
/// On stretched axes multigrid is several times slower, so this does not hold for them.
constexpr std::int64_t most_cells_on_all_axes = 400;

/// The neighbouring cells along one axis whose sums an item holds.
class Run {
 public:
  explicit Run(std::int64_t cells) : cells_(cells), length_(std::min<std::int64_t>(cells, 4)) {}

  std::int64_t length() const { return length_; }
  std::int64_t items() const { return ceil_div(cells_, length_); }
  /// The last run moves back to fit.
  Value place(const Value& item, std::int64_t k) const {
    return (overlaps() ? least(item * length_, cells_ - length_) : item * length_) + k;
  }
  void if_own(const Value& item, std::int64_t k, Callback<void()> body) const {
    if (k >= items() * length_ - cells_) return body();
    when(item < items() - 1, body);
  }

 private:
  bool overlaps() const { return cells_ % length_ != 0; }

  std::int64_t cells_, length_;
};

}  // namespace

bool DenseTransforms::suits(const Operator& op) {
  if (!op.is_separable() || state_of(op.device).ranks) return false;
  const auto has_modes = [](const Axis& axis) {
    return axis.cells <= most_cells_on_an_axis && !(axis.wraps && axis.stretch);
  };
  return std::ranges::all_of(op.axes, has_modes) &&
         (op.is_stretched() || op.cells_on_all_axes() <= most_cells_on_all_axes);
}

DenseTransforms::DenseTransforms(const Operator& op, Where where) : Inverse(op, where) {
  for (const Axis& axis : op.axes) {
    const std::shared_ptr<const Modes> modes = modes_of(axis);
    const std::array square{axis.cells, axis.cells};
    axes_.push_back(
        {constant_table(op.device, op.type, std::array{axis.cells}, modes->eigenvalues, where),
         constant_table(op.device, op.type, square, modes->analysis, where),
         constant_table(op.device, op.type, square, modes->synthesis, where)});
  }
}

// An item takes a run along the axis in each of a run of lines, so that it uses each load again.
void DenseTransforms::multiply(const Memory& matrix, const Memory& source, int axis,
                               Store store) const {
  const int across = axis == 0 ? 1 : 0;
  Shape items = work_->shape;
  const Run own(items[axis]), lines(items[across]);
  items.extents[axis] = own.items();
  if (across < items.rank) items.extents[across] = lines.items();
  const auto body = [&](const Values& item) {
    const auto cell = [&](const Value& place, std::int64_t line) {
      Values all = item;
      all[axis] = place;
      if (across < items.rank) all[across] = lines.place(item[across], line);
      return all;
    };
    std::vector<Variable> sums;
    for (std::int64_t k = 0; k < own.length() * lines.length(); ++k)
      sums.emplace_back(op_.constant(0));
    loop(work_->shape[axis], [&](const Value& term) {
      for (std::int64_t k = 0; k < std::ssize(sums); ++k) {
        const Value weight = matrix.load({own.place(item[axis], k % own.length()), term});
        sums[k].set(fused(weight, source.load(cell(term, k / own.length())), sums[k].get()));
      }
    });
    for (std::int64_t k = 0; k < std::ssize(sums); ++k) {
      const std::int64_t along = k % own.length(), line = k / own.length();
      const auto write = [&] { store(cell(own.place(item[axis], along), line), sums[k].get()); };
      own.if_own(item[axis], along, [&] { lines.if_own(item[across % items.rank], line, write); });
    }
  };
  for_each_cell(items, body, where_);
}

Value DenseTransforms::eigenvalue(const Values& wave) const {
  Value total = op_.diagonal ? make_read(op_.diagonal) : op_.constant(0);
  for (int axis = 0; axis < op_.rank(); ++axis)
    total = total + op_.factor_along(axis) * Memory(axes_[axis].eigenvalues)[wave[axis]];
  return total;
}

void DenseTransforms::run(const ViewRef& target, const ViewRef& source,
                          const ViewRef& is_wanted) const {
  const ViewRef other = workspace(op_.device, op_.type, work_->shape.used());
  const int rank = op_.rank(), last = 2 * rank - 1;
  Memory from = source;
  for (int pass = 0; pass <= last; ++pass) {
    const int axis = pass % rank;
    const Memory to = pass == last ? target : pass % 2 == 0 ? other : work_;
    const auto store = [&](const Values& cell, const Value& sum) {
      const auto write = [&] {
        to.store(cell, pass == rank - 1 ? ratio(-sum, eigenvalue(cell)) : sum);
      };
      if (pass < last || !is_wanted) return write();
      when(make_read(is_wanted), write);
    };
    multiply(pass < rank ? axes_[axis].analysis : axes_[axis].synthesis, from, axis, store);
    from = to;
  }
}

}  // namespace heddle::detail::algorithms::poisson
