#include "runtime/io/solids/skins.hpp"

#include <algorithm>
#include <numbers>

namespace heddle::detail::solids {
namespace {

/// Each face once. Its votes are how much more often it was listed this way round than the other.
struct DistinctFaces {
  explicit DistinctFaces(Faces listed) {
    for (Face& face : listed) std::ranges::rotate(face, std::ranges::min_element(face));
    const auto ascending = [](const Face& face) {
      return face[1] < face[2] ? face : reversed(face);
    };
    std::ranges::sort(listed, {}, ascending);
    for (const Face& face : listed) {
      if (faces.empty() || ascending(faces.back()) != ascending(face)) {
        faces.push_back(face);
        votes.push_back(0);
      }
      votes.back() += face == faces.back() ? 1 : -1;
    }
  }

  Faces faces;
  std::vector<int> votes;
};

/// A face's front has the number `2 * face`, and its back the next.
std::size_t side_of(const EdgeUse& use, bool looks_onwards) {
  return 2 * std::size_t{use.face} + (use.is_forward == looks_onwards ? 0 : 1);
}

/// In the order in which a turn about their edge meets them. Two that coincide lie back to back.
std::vector<EdgeUse> in_turn(const Points& points, const Faces& faces,
                             std::span<const EdgeUse> uses) {
  std::vector<EdgeUse> turn(uses.begin(), uses.end());
  if (uses.size() == 2) return turn;
  const auto normal = [&](const EdgeUse& use) {
    return (use.is_forward ? 1 : -1) * area_vector(points, faces[use.face]);
  };
  const Point along = points[uses[0].edge.to] - points[uses[0].edge.from];
  const Point x = normal(uses[0]), y = 1 / length(along) * cross(along, x);
  std::ranges::stable_sort(turn, {}, [&](const EdgeUse& use) {
    constexpr double nudge = 1e-3;
    const double angle = std::atan2(dot(normal(use), y), dot(normal(use), x));
    return std::remainder(angle + (use.is_forward ? nudge : -nudge), 2 * std::numbers::pi);
  });
  return turn;
}

/// Sides that look at each other across an edge bound the same space. The outside is the space
/// whose sides enclose the most.
Skin outside_of(const Points& points, const Faces& listed) {
  const auto [faces, votes] = DistinctFaces(listed);
  Sets spaces(2 * faces.size());
  Edges free_edges;
  for (const auto uses : EdgeList(faces)) {
    if (uses.size() == 1) {
      free_edges.push_back(uses[0].edge);
      continue;
    }
    const std::vector<EdgeUse> turn = in_turn(points, faces, uses);
    for (std::size_t k = 0; k < turn.size(); ++k) {
      spaces.join(side_of(turn[k], true), side_of(turn[(k + 1) % turn.size()], false));
    }
  }
  const Point apex = free_edges.empty() ? points[faces[0][0]] : middle_of(points, free_edges);
  std::vector<double> volumes(2 * faces.size());
  for (std::size_t k = 0; k < faces.size(); ++k) {
    const double volume = cone_volume(points, faces[k], apex);
    volumes[spaces.leader(2 * k)] += volume;
    volumes[spaces.leader(2 * k + 1)] -= volume;
  }
  const std::size_t outside = spaces.leader(std::ranges::max_element(volumes) - volumes.begin());

  Skin skin;
  double area = 0, agreement = 0;
  for (std::size_t k = 0; k < faces.size(); ++k) {
    const bool shows_front = spaces.leader(2 * k) == outside;
    if (shows_front == (spaces.leader(2 * k + 1) == outside)) continue;  // a fin, or an inner wall
    skin.faces.push_back(shows_front ? faces[k] : reversed(faces[k]));
    const double own = length(area_vector(points, faces[k]));
    area += own;
    agreement += own * sign_of(shows_front ? votes[k] : -votes[k]);
  }
  if (agreement < 0) std::ranges::transform(skin.faces, skin.faces.begin(), reversed);
  skin.has_front = std::abs(agreement) > 0.1 * area;
  skin.rim = EdgeList(skin.faces).rim();
  return skin;
}

Skin skin_of(const Points& points, Faces piece) {
  const EdgeList edges(piece);
  if (!edges.rim().empty()) return outside_of(points, piece);
  const bool is_simple = std::ranges::all_of(edges, [](auto uses) { return uses.size() == 2; });
  if (!is_simple) {
    // Faces on both sides, or a copy that is inside out, cancel the volume.
    Skin outside = outside_of(points, piece);
    const double volume = measure(points, piece).volume;
    outside.has_front = false;
    if (std::abs(volume) <= 0.01 * std::abs(measure(points, outside.faces).volume)) return outside;
  }
  return {std::move(piece), {}};
}

}  // namespace

std::vector<Skin> skins_of(const Points& points, Faces faces) {
  Sets pieces(faces.size());
  for (const auto uses : EdgeList(faces)) {
    for (const EdgeUse& use : uses) pieces.join(use.face, uses[0].face);
  }
  std::vector<Skin> skins;
  for (Faces& piece : pieces.divide(std::move(faces))) {
    skins.push_back(skin_of(points, std::move(piece)));
  }
  return skins;
}

}  // namespace heddle::detail::solids
