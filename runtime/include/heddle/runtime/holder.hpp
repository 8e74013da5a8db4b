// What a move or a reset of a field or scalar does to the Programs, views and rules that use it.
#pragma once

#include <heddle/runtime/view_ref.hpp>

namespace heddle::detail {

struct Holding;

/// Stands beside a handle's views, and tells their grids that the user can see them.
class Holder {
 public:
  /// A view of whole cells, if there is one, comes first.
  explicit Holder(std::span<const ViewRef> views);
  explicit Holder(const ViewRef& view) : Holder({&view, 1}) {}
  Holder(Holder&& other) noexcept;
  ~Holder();

  /// Does a move assignment, which may call `copy_values`. Returns whether the handle has now to
  /// take the other's views.
  bool move_from(Holder& other, Callback<void()> copy_values);
  /// For a handle that is about to get the views of `next`.
  void reset(Holder next, Where where);

 private:
  void take(Holder& other);

  std::shared_ptr<Holding> holding_;  // null once it has been moved from
  std::shared_ptr<Holding> former_;   // what a move has taken to a new handle
};

}  // namespace heddle::detail
