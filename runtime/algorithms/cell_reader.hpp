// Whole-field expressions and shapes, as a kernel written for one work-item sees them.
#pragma once

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms {

/// Gives the value of an expression at any cell. Where it can, it reads the expression's fields
/// directly; otherwise it first assigns the expression to a workspace.
class CellReader {
 public:
  /// Which cell of `target` the algorithm writes after it has read a cell.
  enum class Writes : std::uint8_t { any_cell, same_cell };

  /// The values stay as they are now while `target` is written. With `wanted`, they are computed
  /// only where that holds.
  CellReader(const NodeRef& values, const View& target, Writes writes, Where where,
             const NodeRef& wanted = {});
  explicit CellReader(const ViewRef& view) : values_(make_read(view)) {}

  /// For a kernel that takes a value in one place only, and changes no field but `target`. It also
  /// reads a long expression directly, and one with subscripts.
  static CellReader for_one_use(const NodeRef& values, const View& target, Where where);

  /// Whether the constructor would store nothing.
  static bool reads_directly(const NodeRef& values, const View& target, Writes writes);

  Value at(const Values& cell) const;

 private:
  explicit CellReader(NodeRef values) : values_(std::move(values)) {}

  NodeRef values_;
};

/// The shape of an expression. Throws if it has no field in it. `what` is such as "argmin".
const Shape& shape_of(const NodeRef& values, const char* what, Where where);

/// The view that an algorithm writes. Throws if it cannot be written.
const View& writable(const ViewRef& result, Where where);

/// Throws if a kernel is being recorded.
void require_outside_kernel(const char* what, Where where);

bool may_overlap(const View& a, const View& b);

ViewRef workspace(const Device& device, Type type, Integers extents);
inline ViewRef workspace(const Device& device, Type type, std::int64_t size) {
  return workspace(device, type, {&size, 1});
}
/// A workspace that holds the values of an expression with a field in it.
ViewRef evaluated(const NodeRef& values, Where where);

/// The coordinates of the cell that has this place when x counts fastest. No extent is 0.
Values cell_at(const Value& place, Integers extents);

/// A `for_each` over 0 to 4 axes.
void for_each_cell(const Shape& shape, Callback<void(const Values&)> body, Where where);

}  // namespace heddle::detail::algorithms
