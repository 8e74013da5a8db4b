#include "generator/graph/flatten.hpp"

#include <boost/container_hash/hash.hpp>

#include "elements/fail.hpp"
#include "elements/node_walk.hpp"
#include "generator/graph/boundaries.hpp"
#include "generator/graph/fma.hpp"

namespace heddle::detail {
namespace {

/// A convolution of 40 x 40 x 40 has fewer.
constexpr std::size_t max_reads = 65536;

[[noreturn]] void refuse(Where where, std::size_t limit, const char* what) {
  fail(where,
       "this statement has more than {} {}, counting each shift of a shared expression: store a "
       "part of it in a Field",
       limit, what);
}

}  // namespace

std::size_t Flattener::Hash::operator()(const Shifted& shifted) const {
  std::size_t hash = std::hash<const Node*>()(shifted.node);
  if (shifted.offsets != Coordinates{}) boost::hash_combine(hash, shifted.offsets);
  return hash;
}

Flattener::Shifted Flattener::operand_of(const Shifted& user, const Node& operand) {
  if (operand.shaped == nullptr) return {&operand, {}};
  Shifted shifted{&operand, user.offsets};
  if (user.node->op == Op::shift) {
    const auto& offsets = std::get<Coordinates>(user.node->payload);
    for (int axis = 0; axis < max_rank; ++axis) shifted.offsets[axis] += offsets[axis];
  }
  return shifted;
}

TermId Flattener::compute(Formula& formula, const Shifted& shifted, const TermIds& operands) const {
  const Node& node = *shifted.node;
  if (node.op == Op::shift || node.op == Op::require) return operands[0];
  if (node.op == Op::coordinate) {
    return shifted_coordinate(formula, **node.view(), static_cast<int>(node.bits),
                              shifted.offsets[node.bits]);
  }
  if (node.op == Op::number) {
    const int place = context_.argument_of(node);
    return place < 0 ? formula.add({Op::constant, node.type, {}, node.bits})
                     : formula.add({Op::number, node.type, {}, static_cast<std::uint64_t>(place)});
  }
  if (const auto fused = fused_product(node, context_)) {
    const auto negate = [&](TermId term) { return formula.add({Op::negate, node.type, {term}}); };
    const TermIds factors = formula[operands[fused->operand]].operands;
    const auto [a, b, c] =
        fma_operands(*fused, {factors[0], factors[1], operands[1 - fused->operand]}, negate);
    return formula.add({Op::fma, node.type, {a, b, c}});
  }
  return formula.add({node.op, node.type, operands, node.op == Op::add ? 0 : node.bits});
}

TermId Flattener::flatten(Formula& formula, const Node& root, VersionSeen seen, Where where) {
  const auto read = [&](const Shifted& shifted) {
    const auto version_of = [&](const Grid& grid) { return seen(*shifted.node, grid); };
    return read_with_boundaries(formula, **shifted.node->view(), shifted.offsets, version_of,
                                where);
  };
  const std::size_t earlier_reads = formula.reads();
  std::size_t visits = 0;
  struct Open {
    Shifted shifted;
    bool is_kept = true;
    TermIds operands = {};
  };
  if (const auto known = terms_.find({&root, {}}); known != terms_.end()) return known->second;
  std::vector<Open> path{{{&root, {}}}};
  while (true) {
    auto& [shifted, is_kept, operands] = path.back();
    const Node& node = *shifted.node;
    if (operands.size() < node.operands.size()) {
      const Node& operand = *node.operands[operands.size()];
      const Shifted next = operand_of(shifted, operand);
      // What has no shape is the same under every shift of its user.
      const bool may_recur =
          is_shared(operand) || (operand.shaped == nullptr && shifted.offsets != Coordinates{});
      if (const auto known = may_recur ? terms_.find(next) : terms_.end(); known != terms_.end()) {
        operands.push_back(known->second);
      } else {
        path.push_back({next, may_recur});
      }
      continue;
    }
    const TermId term = node.op == Op::read ? read(shifted) : compute(formula, shifted, operands);
    if (is_kept) terms_.emplace(shifted, term);
    if (++visits > max_nodes) refuse(where, max_nodes, "operations");
    if (formula.reads() - earlier_reads > max_reads) refuse(where, max_reads, "different reads");
    path.pop_back();
    if (path.empty()) return term;
    path.back().operands.push_back(term);
  }
}

}  // namespace heddle::detail
