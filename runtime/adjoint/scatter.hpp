// Stores at cells that are known only on the device. No atomic is used, so the bits repeat.
#pragma once

#include "runtime/adjoint/own_fields.hpp"

namespace heddle::detail::autodiff {

/// The place of a cell in a dense field of that shape. It is -1 outside that, and where a condition
/// is given and does not hold.
NodeRef place_in(const Shape& field, std::span<const NodeRef> subscripts, const NodeRef& condition);

/// The cells of a shape, in the order of the places that they point at.
struct SortedCells {
  /// Each layer gives every cell a place.
  SortedCells(const OwnFields& fields, const Shape& cells, std::span<const NodeRef> layers,
              Where where);

  Shape shape;
  ViewRef places, order;
};

void add_at(const OwnFields& fields, const ViewRef& target, const SortedCells& cells,
            std::span<const NodeRef> amounts, Where where);
void store_at(const OwnFields& fields, const ViewRef& target, const Shape& cells,
              const NodeRef& place, const NodeRef& values, Where where);

}  // namespace heddle::detail::autodiff
