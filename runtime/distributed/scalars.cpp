#include "runtime/distributed/scalars.hpp"

#include <algorithm>
#include <cmath>
#include <heddle/runtime/view_ref.hpp>

#include "runtime/algorithms/value.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/links.hpp"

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

/// The same bits, on the device.
NodeRef total_of(ReductionKind kind, std::span<const NodeRef> parts, bool has_double) {
  using algorithms::Value;
  const Type type = parts[0]->type;
  const bool is_ordered = kind >= ReductionKind::min;
  const Type wide = is_floating(type) ? (has_double ? Type::f64 : type)
                                      : integer_type(8, is_ordered && is_signed(type));
  Value total = Value(parts[0]).as(wide);
  for (const NodeRef& each : parts.subspan(1)) {
    const Value part = Value(each).as(wide);
    total = is_ordered
                ? choose(kind == ReductionKind::min ? part < total : total < part, part, total)
                : combine(kind, total, part);
    if (is_floating(type))
      total = choose(make_op(Op::isnan, Type::boolean, part.node()), part, total);
  }
  return total.as(type).node();
}

/// The hosts meet as ever, but wait for a device only if it has checks to tell of.
void combine_on_devices(const Reductions& reductions, Ranks& ranks) {
  const LocalFields local_fields;
  const Device device = device_of(reductions[0].second);
  std::vector<Parcel> parcels;
  std::vector<std::vector<ViewRef>> parts;
  for (const auto& [kind, target] : reductions) {
    for (int peer = 0; ViewRef & part : parts.emplace_back(ranks.count, target)) {
      if (peer != ranks.rank) {
        part = make_scalar(device, target->placement.type);
        parcels.insert(parcels.end(), {{peer, true, target}, {peer, false, part}});
      }
      ++peer;
    }
  }
  const Purpose purpose{"a reduction", reductions.size()};
  do {
    ranks.gather({}, purpose);
  } while (!carry(ranks, parcels, purpose));
  std::vector<Assignment> totals;
  for (std::size_t k = 0; k < reductions.size(); ++k) {
    std::vector<NodeRef> values(ranks.count);
    std::ranges::transform(parts[k], values.begin(), make_read);
    totals.push_back(
        {reductions[k].second, total_of(reductions[k].first, values, device.info().has_double)});
  }
  assign(totals, {});
}

}  // namespace

void combine_reductions(const StepGraph& graph, Ranks& ranks) {
  Reductions reductions;
  for (const GraphNode& node : graph.nodes()) {
    if (node.kind != GraphNode::Kind::reduce) continue;
    const View total{graph.entry_of(*node.target().grid).grid,
                     {},
                     node.target().placement,
                     !node.target().has_whole_cells()};
    reductions.emplace_back(node.reduction, std::make_shared<const View>(total));
  }
  combine_reductions(reductions, ranks);
}

void combine_reductions(const Reductions& reductions, Ranks& ranks) {
  if (reductions.empty() || ranks.count == 1) return;
  if (ranks.links->are_all_direct()) return combine_on_devices(reductions, ranks);
  for (std::span rest(reductions); !rest.empty();) {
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
