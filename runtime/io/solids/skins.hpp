// From triangles as exporters list them to surfaces that cover each body once.
#pragma once

#include "runtime/io/solids/faces.hpp"

namespace heddle::detail::solids {

/// Faces that hang together by their edges, and agree on which side is the front.
struct Skin {
  Faces faces;
  Edges rim;
  /// Whether that side is the one that the mesh gave. Faces listed on both sides give none.
  bool has_front = true;
};

/// A piece that is closed as it is listed stays so. Any other loses repeated faces and inner walls,
/// and its flipped faces follow the majority.
std::vector<Skin> skins_of(const Points& points, Faces faces);

}  // namespace heddle::detail::solids
