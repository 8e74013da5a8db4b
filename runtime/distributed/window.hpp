// A box of a distributed grid, held as an ordinary grid on one rank. It has no boundary rules:
// the graph has made terms of those.
#pragma once

#include "runtime/distributed/boxes.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail {

struct Window;
using WindowRef = std::shared_ptr<Window>;

struct Window {
  /// What each rank holds. Along an axis that wraps, a box may go on beyond the grid.
  Boxes boxes;
  Box box;  // this rank's
  GridRef cells;
  /// What has been fetched into it, and which version of the source that was.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> fetched;

  /// Of the cells `part` of a view of the grid, which has been moved back by `turns` to lie here.
  Placement placed(Placement global, const Box& part, const Coordinates& turns = {}) const;
  ViewRef view(const View& global, const Box& part) const;
  /// Whole cells, by the grid's coordinates.
  ViewRef view(const Box& part) const;
};

/// While it lasts the window's grid has no name, so that one kernel copies for all fields like it.
class Nameless {
 public:
  explicit Nameless(const Window& window)
      : cells_(*window.cells), name_(std::exchange(cells_.name, {})) {}
  ~Nameless() { cells_.name = std::move(name_); }
  Nameless(const Nameless&) = delete;
  Nameless& operator=(const Nameless&) = delete;

 private:
  Grid& cells_;
  std::string name_;
};

/// With new, zero-filled memory, unless `cells` is given.
WindowRef make_window(const Grid& grid, Boxes boxes, GridRef cells = {});

}  // namespace heddle::detail
