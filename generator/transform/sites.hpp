// Lays the grids and the nodes of a step over one domain, so that what a node reads of the others
// is close by. A slab, a row of receivers or a flux with a halo each get a place of their own.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "generator/transform/cell_step.hpp"

namespace heddle::detail {

/// Where the cells of a grid or a node lie: a map for each axis of the domain.
struct Site {
  Shape shape;
  std::array<AxisMap, max_rank> axes{};

  Box box() const;
  /// The axis of the domain along which its own runs, or -1.
  int axis_of(int own) const;
  /// Where a node of this shape finds its cells of the grid that lies here.
  Site through(const Access& access, const Shape& node) const;
  /// How far another lies from this one, if that is the same for all cells.
  std::optional<Coordinates> offset_to(const Site& other) const;
  bool is_strided() const;
  bool operator==(const Site&) const = default;
};

struct Sites {
  /// `written` has the grids that the nodes change, and `read` those that they read or swap.
  Sites(const CellStep& step, std::span<const CellNode> nodes, const std::set<const Grid*>& written,
        const std::set<const Grid*>& read);

  const Site* of(const Grid* grid) const {
    const auto found = grids.find(grid);
    return found != grids.end() ? &found->second : nullptr;
  }

  /// It has no axes if no field is used whole.
  Shape domain;
  std::map<const Grid*, Site> grids;
  std::vector<std::optional<Site>> nodes;

  /// Moves all to where the domain starts at 0, with rows still aligned to `unit` cells.
  void fit_domain(const std::set<const Grid*>& written, std::int64_t unit);
};

}  // namespace heddle::detail
