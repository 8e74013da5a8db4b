// The cells on a Dirichlet wall, which whole-field statements read and store as the rule's value.
#pragma once

#include <heddle/runtime/view_ref.hpp>

namespace heddle::detail {

/// Brings the memory of those cells up to date, in the view's whole field.
void store_held_walls(const ViewRef& view, Where where);

/// Assignments that copy the cells as they lie in memory, whatever a wall should hold.
std::vector<Assignment> plain_copy(const ViewRef& from, const ViewRef& to);

/// Gives a workspace of the model's shape its place, and 0 on the walls that the model holds. What
/// is assigned to it is then not computed there, as for the model.
ViewRef with_walls_of(const ViewRef& workspace, const View& model);

}  // namespace heddle::detail
