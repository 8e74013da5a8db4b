#include "generator/adjoint/members.hpp"

namespace heddle::detail::autodiff {

MemberId Members::of(const GridRef& grid, std::int64_t offset, Type type) {
  for (const MemberId member : of(*grid)) {
    if (all_[member].offset == offset && all_[member].type == type) return member;
  }
  by_grid_.emplace(grid.get(), size());
  all_.push_back({grid, offset, type});
  return size() - 1;
}

std::vector<MemberId> Members::of(const Grid& grid) const {
  std::vector<MemberId> members;
  for (auto [each, end] = by_grid_.equal_range(&grid); each != end; ++each)
    members.push_back(each->second);
  return members;
}

void Members::match(const GridRef& from, std::int64_t from_offset, const GridRef& to,
                    std::int64_t to_offset, std::int64_t bytes) {
  for (const MemberId member : of(*from)) {
    const std::int64_t within = all_[member].offset - from_offset;
    if (within >= 0 && within + size_of(all_[member].type) <= bytes)
      of(to, to_offset + within, all_[member].type);
  }
}

void Members::learn_from(const Model& model) {
  const StepGraph& graph = *model.graph;
  const auto grid_of = [&](const Access& access) { return graph.entry_of(*access.grid).grid; };
  const auto add = [&](const Access& access) {
    of(grid_of(access), access.placement.byte_offset, access.placement.type);
  };
  const auto match_both = [&](const Access& a, const Access& b, std::int64_t bytes) {
    match(grid_of(a), a.placement.byte_offset, grid_of(b), b.placement.byte_offset, bytes);
    match(grid_of(b), b.placement.byte_offset, grid_of(a), a.placement.byte_offset, bytes);
  };
  for (const GraphNode& node : graph.nodes()) {
    if (node.kind == GraphNode::Kind::swap)
      match_both(node.writes[0], node.writes[1], node.target().grid->cell_bytes);
    const Role& role = model.roles[node.statement];
    if (role.target) of(*role.target);
    if (role.kind == Role::Kind::opaque) {
      // Something must stand for a grid that only such statements use.
      for (const TermId read : node.reads) add(graph.edge(read));
    }
    if (!node.is_over_cells()) continue;
    add(node.target());
    for (const TermId read : node.reads) add(graph.edge(read));
    if (const Access* words = copied_words(graph, node))
      match_both(*words, node.target(), size_of(words->placement.type));
  }
}

const Access* copied_words(const StepGraph& graph, const GraphNode& node) {
  if (!node.only_copies || graph.formula()[node.value].op != Op::read) return nullptr;
  const Access& read = graph.edge(node.value);
  return is_integer(read.placement.type) && read.placement.type == node.target().placement.type
             ? &read
             : nullptr;
}

}  // namespace heddle::detail::autodiff
