// Numbers that vary along one axis of a Domain. Each table is made on a device when it is first
// needed, and lasts as long as the Domain's fields do.
#pragma once

#include <heddle/runtime/view_ref.hpp>
#include <vector>

#include "elements/domain.hpp"

namespace heddle::detail {

enum class AxisTable : std::uint8_t { positions, widths, average, difference };

/// The weights of the `order` cells around cell `i` of `on_faces`, which lie at the other place.
std::vector<double> staggered_weights(const AxisCells& cells, std::int64_t i, bool on_faces,
                                      AxisTable content, int order);

/// Reads of the table at each cell of `model`, which has a place: one, or one for each weight.
std::vector<NodeRef> table_reads(const View& model, Type type, int axis, AxisTable content,
                                 int order, Where where);

}  // namespace heddle::detail
