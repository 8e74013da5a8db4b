// The things in a mesh that have an inside.
#pragma once

#include "runtime/io/solids/faces.hpp"

namespace heddle::detail::solids {

struct Body {
  Faces faces;
  Faces lids;         // which close its flat openings
  Measures measures;  // with the lids
  /// 1 if the mesh has it look outwards, -1 if inwards, and 0 if both.
  int facing = 0;
  bool is_closed = true;  // by its lids, if need be
};

struct Bodies {
  Points points;
  std::vector<Body> list;  // the largest first
  /// Closed surfaces with no thickness, which are left out, as flat sheets are.
  std::vector<Measures> flattened;
};

/// Each three of `corners` are a triangle.
Bodies bodies_of(Points corners);

}  // namespace heddle::detail::solids
