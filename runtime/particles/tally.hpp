// Integer totals for the cells of a field that this rank owns, and for a margin around its
// particles. So a kernel adds to them with no thought of faces or of other ranks.
#pragma once

#include "runtime/distributed/joint_work.hpp"
#include "runtime/particles/particle_set.hpp"

namespace heddle::detail::particles {

class Tally {
 public:
  /// A cell has `planes` totals. It belongs in `ParticleSet::allocate`.
  Tally(const ParticleSet& set, const Staggering& place, std::int64_t planes, Where where);

  /// Of one copy. Work-items that add to different copies do not get in each other's way.
  std::int64_t size() const { return cells_ * planes_; }
  void make_copies(std::int64_t copies, Where where);
  const ViewRef& totals() const { return totals_; }

  /// The place of a cell's first total in the first copy.
  Value index_of(const Values& cell) const;
  std::int64_t stride(int axis) const;
  std::int64_t plane_stride() const { return cells_; }
  /// The field's cells that are this rank's.
  const Box& owned() const { return owned_[rank_]; }

  /// Adds the copies and the margins to the owned cells of the first copy.
  void collect(Where where) const;

 private:
  /// From a cell of the margin, to the cell that it stands for in its owner's tally.
  struct Link {
    std::int64_t from = 0;
    std::int64_t to = 0;
  };

  /// Those of that rank's margin.
  std::vector<std::vector<Link>> links_by_owner(int rank, const Shape& shape) const;
  void trade_margins(Where where) const;

  const ParticleSet& set_;
  int rank_;
  Boxes owned_;
  Boxes held_;
  std::int64_t cells_;
  std::int64_t planes_;
  std::int64_t copies_ = 1;
  ViewRef totals_;
  ViewRef own_from_, own_to_;
  // The places of the cells that go to other ranks, and of those that theirs are added to.
  Consignment sent_, received_;
  std::int64_t most_sent_ = 0;  // no rank's margin has more cells
};

}  // namespace heddle::detail::particles
