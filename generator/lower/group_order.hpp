// Numbers a kernel's groups so that the inner ones, which need no halo from another rank, come
// first. A launch can then take any run of them.
#pragma once

#include "generator/graph/access.hpp"
#include "generator/ir/builder.hpp"

namespace heddle::detail {

/// Of so many groups along an axis, those that keep `rim` cells away from both ends of `cells`.
Interval inner_groups(std::int64_t count, Interval cells, std::int64_t rim,
                      Callback<Interval(std::int64_t group)> cells_of);

class GroupOrder {
 public:
  /// Unless some groups are `inner` and some are not, they keep the axes of the launch, of which
  /// the third serves the fourth too.
  GroupOrder(Builder& builder, const Coordinates& counts, const Box& inner);

  Value group_id(int axis) const;
  Value global_id(int axis, std::int64_t group_size) const;
  /// Counted over all axes, in their own order.
  Value number() const;
  /// Gives the kernel its geometry.
  void finish(const Coordinates& group_size) const;

 private:
  Builder& b_;
  Coordinates counts_;
  std::int64_t inner_ = 0;
  std::array<Value, max_rank> ids_{};
};

}  // namespace heddle::detail
