// Records a kernel written for one work-item.
#pragma once

#include "elements/statement.hpp"

namespace heddle::detail {

/// Runs `body` with the group's indices, if there are groups, and then the item's.
ItemKernel record_kernel(const Shape& counts, const std::optional<Shape>& group_size,
                         Callback<void(std::span<const NodeRef>)> body, Where where);

/// Makes `node` take its value, or have its effect, at this point of the kernel.
NodeRef pin(std::unique_ptr<Node> node, Where where = {});

/// Those of the innermost block that is being recorded, so far.
std::span<const Action> recorded_actions();

/// Throws unless a kernel is being recorded. `what` is such as "a Var".
void require_kernel(const char* what, Where where);

/// The work-items of the `for_each_group` that is being recorded.
struct OpenGroup {
  Shape size;
  std::span<const NodeRef> item;  // an index for each axis
};
/// Throws unless there is one.
const OpenGroup& require_group(const char* what, Where where);

/// A load whose subscripts need no guard, and neither does a store to its place.
NodeRef record_sound_load(const std::variant<ViewRef, ScratchRef>& memory,
                          std::span<const NodeRef> subscripts);

}  // namespace heddle::detail
