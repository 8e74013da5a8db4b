// The samples that probes have stored in a grid, and that nothing has read since.
#pragma once

#include "elements/grid.hpp"

namespace heddle::detail {

class UnreadSamples {
 public:
  /// Notes a sample in that slot of the series. Returns false if the slot holds an unread one.
  bool add(const View& series, std::int64_t slot);
  /// Forgets the slots that the view has cells of.
  void remove(const View& read);
  void clear() { series_.clear(); }

 private:
  struct Slots {
    std::int64_t begin = 0, end = 0;
  };
  struct Series {
    Shape shape;
    Placement placement;
    std::vector<Slots> unread;
  };

  std::vector<Series> series_;
};

}  // namespace heddle::detail
