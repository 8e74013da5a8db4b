// Maps the items of a `for_each` to the device's work-items, a vector of them to each.
#pragma once

#include "elements/statement.hpp"
#include "generator/lower/operands.hpp"

namespace heddle::detail {

struct ItemLaunch {
  LaunchGeometry geometry;
  std::array<Value, 3> groups{};
  /// Along x, that of the first lane.
  std::array<Value, 3> items{};
  std::array<Value, 3> item_counts{};
  /// As the kernel's body sees them, which differs if the launch has only a part of the items.
  std::array<Value, 3> group_ids{}, item_ids{};
  std::string summary;
};

/// Throws if a group is too large for the device.
ItemLaunch launch_items(const ItemKernel& kernel, int width, Builder& builder,
                        KernelOperands& operands, const Context& context, Where where);

}  // namespace heddle::detail
