// A cell list. A particle meets its neighbours by bin and then by id, and the bins follow from the
// Domain and the radius alone. So the order is the same however the particles are stored or split.
#pragma once

#include "runtime/particles/courier.hpp"

namespace heddle::detail::particles {

class Bins {
 public:
  /// Without a radius they are the Domain's cells.
  Bins(ParticleSet& set, Where where);

  /// Sorts the set, unless nothing has moved since the last time.
  void sort(Where where);
  /// Before a kernel that has used `for_each_near`. On ranks it fetches the ghosts too.
  void prepare_visits(Where where);

  /// The arrays in which `for_each_near` counts. On ranks they are copies, with ghosts.
  const std::vector<ViewRef>& visited() const { return set_.ranks ? spares : set_.arrays; }
  /// Where one of the set's particles lies in those.
  Value place_of(const Value& i) const;
  /// `body` gets each particle's place, its position, and the offset from `x` to it.
  using Visit = Callback<void(const Value&, const Values&, const Values&)>;
  void for_each_near(const Values& x, const std::optional<Value>& except, Visit body) const;

  std::vector<ViewRef> spares;  // like the set's arrays

 private:
  /// A bin's entry in the table is its number modulo `entries`. Bins that share one are too far
  /// apart to be mistaken.
  struct Division {
    std::int64_t bins = 1;
    std::int64_t reach = 0;
    std::int64_t entries = 1;
    std::int64_t stride = 1;
  };
  class Search;

  void divide();
  Value entry_of(int axis, const Value& bin) const;
  bool is_sorted() const;
  /// Copies them to the spares in their order, and leaves their new places in the second list.
  void arrange(Callback<Value()> count, Where where) const;

  ParticleSet& set_;
  std::vector<Division> axes_;
  std::int64_t entries_ = 1;
  ViewRef counts_;  // 0 between statements
  ViewRef starts_;
  ViewRef ids_by_bin_;
  std::optional<Courier> ghosts_;  // on ranks
  Replay sorting_, arranging_;
  /// In which recording it was last sorted, and when.
  std::pair<std::uint64_t, std::uint64_t> sorted_at_{};
};

}  // namespace heddle::detail::particles
