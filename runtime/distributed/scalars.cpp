#include "runtime/distributed/scalars.hpp"

#include <algorithm>
#include <cmath>
#include <heddle/runtime/view_ref.hpp>

namespace heddle::detail {
namespace {

template <class T>
T combined(ReductionKind kind, T a, T b) {
  switch (kind) {
    case ReductionKind::sum: return a + b;
    case ReductionKind::product: return a * b;
    case ReductionKind::min: return std::min(a, b);
    default: return std::max(a, b);
  }
}

/// As a literal, from the bits that memory holds for each part.
std::uint64_t total_of(ReductionKind kind, Type type, std::span<const std::uint64_t> parts) {
  if (is_floating(type)) {
    double total = floating_value(type, parts[0]);
    for (const std::uint64_t bits : parts.subspan(1)) {
      const double part = floating_value(type, bits);
      total = std::isnan(part) ? part : combined(kind, total, part);
    }
    return floating_literal(type, total);
  }
  // With its top bit flipped, a signed number compares as an unsigned one.
  const std::uint64_t flip = std::uint64_t{is_signed(type) && kind >= ReductionKind::min} << 63;
  std::uint64_t total = wrap_literal(type, parts[0]) ^ flip;
  for (const std::uint64_t bits : parts.subspan(1)) {
    total = combined(kind, total, wrap_literal(type, bits) ^ flip);
  }
  return wrap_literal(type, total ^ flip);
}

}  // namespace

void combine_reductions(const StepGraph& graph, Ranks& ranks) {
  std::vector<std::pair<ReductionKind, ViewRef>> reductions;
  for (const GraphNode& node : graph.nodes()) {
    if (node.kind != GraphNode::Kind::reduce) continue;
    const View total{graph.entry_of(*node.target().grid).grid,
                     {},
                     node.target().placement,
                     !node.target().has_whole_cells()};
    reductions.emplace_back(node.reduction, std::make_shared<const View>(total));
  }
  for (std::span rest(reductions); !rest.empty() && ranks.count > 1;) {
    Ranks::Words own{};
    const std::span batch = rest.first(std::min(rest.size(), own.size()));
    rest = rest.subspan(batch.size());
    for (std::size_t k = 0; k < batch.size(); ++k) read_cells(batch[k].second, &own[k], {});
    const std::vector<Ranks::Words> all = ranks.gather(own, {"a reduction", batch.size()});
    for (std::size_t k = 0; k < batch.size(); ++k) {
      std::vector<std::uint64_t> parts(all.size());
      std::ranges::transform(all, parts.begin(), [k](const auto& words) { return words[k]; });
      const auto& [kind, target] = batch[k];
      const Type type = target->placement.type;
      assign(target, share(new_node(Op::constant, type, total_of(kind, type, parts))));
    }
  }
}

void take_from_first_rank(const GridRef& scalar, Ranks& ranks) {
  const ViewRef bytes = whole_view(scalar, Type::u8);
  Ranks::Words own{};
  if (ranks.rank == 0) read_cells(bytes, own.data(), {});
  const Ranks::Words first = ranks.gather(own, {"sharing a Scalar"})[0];
  if (ranks.rank != 0) write_cells(bytes, first.data(), 1, {});
}

}  // namespace heddle::detail
