#include "runtime/io/solids/bodies.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "runtime/io/solids/cracks.hpp"
#include "runtime/io/solids/skins.hpp"

namespace heddle::detail::solids {
namespace {

/// How far from its plane something flat may stray.
constexpr double flatness = 0.1;

/// How far the faces' corners reach behind and before a plane.
std::pair<double, double> reach_of(const Points& points, const Faces& faces, const Point& origin,
                                   const Point& normal) {
  double behind = 0, before = 0;
  for (const Face& face : faces) {
    for (const std::uint32_t corner : face) {
      const double height = dot(points[corner] - origin, normal) / length(normal);
      behind = std::max(behind, -height);
      before = std::max(before, height);
    }
  }
  return {behind, before};
}

bool is_flat_sheet(const Points& points, const Faces& faces) {
  const Measures all = measure(points, faces);
  if (length(all.net_area) <= all.area / 2) return all.area == 0;
  const auto [behind, before] = reach_of(points, faces, points[faces[0][0]], all.net_area);
  return behind + before <= flatness;
}

std::vector<Edges> loops_of(const Edges& rim) {
  Sets loops(rim.size());
  std::unordered_map<std::uint32_t, std::size_t> edge_at;
  for (std::size_t k = 0; k < rim.size(); ++k) {
    for (const std::uint32_t end : {rim[k].from, rim[k].to}) {
      loops.join(k, edge_at.try_emplace(end, k).first->second);
    }
  }
  return loops.divide(rim);
}

/// A fan over an opening in `faces`, whose area is `area`, unless no plane closes it.
std::optional<Faces> lid_of(Points& points, const Edges& loop, const Faces& faces, double area) {
  const Point middle = middle_of(points, loop);
  const auto hub = static_cast<std::uint32_t>(points.size());
  points.push_back(middle);
  Faces lid;
  for (const Edge& edge : loop) lid.push_back({edge.to, edge.from, hub});
  const Point outwards = measure(points, lid).net_area;
  if (length(outwards) < 1e-6) return Faces{};
  const auto [behind, before] = reach_of(points, lid, middle, outwards);
  if (behind + before > flatness) return std::nullopt;
  // Ground that dips below its edge: a lid would fill its valleys.
  if (length(outwards) > 0.6 * area &&
      reach_of(points, faces, middle, outwards).second > flatness) {
    return std::nullopt;
  }
  return lid;
}

/// The lids of the flat openings, and whether those are all.
std::pair<Faces, bool> lids_of(Points& points, const Skin& skin) {
  if (skin.rim.empty()) return {{}, true};
  const double area = measure(points, skin.faces).area;
  Faces lids;
  bool is_closed = true;
  for (const Edges& loop : loops_of(skin.rim)) {
    const auto lid = lid_of(points, loop, skin.faces, area);
    if (lid) lids.insert(lids.end(), lid->begin(), lid->end());
    is_closed = is_closed && lid;
  }
  return {lids, is_closed};
}

/// Joins the skins that only cracks part. Their rims keep the edges that are no cracks.
std::vector<Skin> joined_at_cracks(Points& points, std::vector<Skin> skins) {
  Edges edges;
  std::vector<std::size_t> owners;
  for (std::size_t k = 0; k < skins.size(); ++k) {
    edges.insert(edges.end(), skins[k].rim.begin(), skins[k].rim.end());
    owners.resize(edges.size(), k);
  }
  const auto beside = edges_beside(points, edges);
  std::vector<std::size_t> open_edges(skins.size());
  for (std::size_t k = 0; k < edges.size(); ++k) open_edges[owners[k]] += beside[k].empty();
  // A house with no floor is whole, even if it stands at the edge of the ground or of another.
  std::vector<bool> is_whole(skins.size());
  for (std::size_t k = 0; k < skins.size(); ++k) {
    is_whole[k] = 5 * open_edges[k] > skins[k].rim.size() &&
                  !is_flat_sheet(points, skins[k].faces) && lids_of(points, skins[k]).second;
    if (!is_whole[k]) skins[k].rim.clear();
  }
  Sets wholes(skins.size());
  for (std::size_t k = 0; k < edges.size(); ++k) {
    if (is_whole[owners[k]]) continue;
    bool is_crack = false;
    for (const std::size_t other : beside[k]) {
      if (is_whole[owners[other]]) continue;
      wholes.join(owners[k], owners[other]);
      is_crack = true;
    }
    if (!is_crack) skins[owners[k]].rim.push_back(edges[k]);
  }

  std::vector<Skin> joined;
  for (const std::vector<Skin>& parts : wholes.divide(std::move(skins))) {
    Skin& whole = joined.emplace_back(Skin{{}, {}, false});
    for (const Skin& part : parts) {
      whole.faces.insert(whole.faces.end(), part.faces.begin(), part.faces.end());
      whole.rim.insert(whole.rim.end(), part.rim.begin(), part.rim.end());
      whole.has_front = whole.has_front || part.has_front;
    }
  }
  return joined;
}

}  // namespace

Bodies bodies_of(Points corners) {
  Faces faces = weld(corners);
  Bodies bodies{std::move(corners), {}, {}};
  Points& points = bodies.points;
  for (Skin& skin : joined_at_cracks(points, skins_of(points, std::move(faces)))) {
    if (is_flat_sheet(points, skin.faces)) {
      if (!skin.has_front) bodies.flattened.push_back(measure(points, skin.faces));
      continue;
    }
    auto [lids, is_closed] = lids_of(points, skin);
    Faces all = skin.faces;
    all.insert(all.end(), lids.begin(), lids.end());
    const Measures measures = measure(points, all);
    if (is_closed && std::abs(measures.volume) < 1e-6 * measures.area) {
      bodies.flattened.push_back(measures);
      continue;
    }
    const int facing = skin.has_front ? sign_of(measures.volume) : 0;
    bodies.list.push_back({std::move(skin.faces), std::move(lids), measures, facing, is_closed});
  }
  std::ranges::stable_sort(bodies.list, std::greater{},
                           [](const Body& body) { return std::abs(body.measures.volume); });
  return bodies;
}

}  // namespace heddle::detail::solids
