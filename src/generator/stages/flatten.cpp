#include "generator/stages/flatten.hpp"

#include <boost/container_hash/hash.hpp>

#include "elements/fail.hpp"
#include "generator/fma.hpp"
#include "generator/stages/boundaries.hpp"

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

TermId Flattener::compute(Formula& formula, const Shifted& shifted) const {
  const Node& node = *shifted.node;
  const auto term_of = [&](const Node& operand) { return terms_.at(operand_of(shifted, operand)); };
  if (node.op == Op::shift) return term_of(*node.operands[0]);
  if (node.op == Op::coordinate) {
    return formula.coordinate({static_cast<int>(node.bits), shifted.offsets[node.bits], 1});
  }
  if (node.op == Op::number) {
    const int place = context_.argument_of(node);
    return place < 0 ? formula.add({Op::constant, node.type, {}, node.bits})
                     : formula.add({Op::number, node.type, {}, static_cast<std::uint64_t>(place)});
  }
  if (const auto fused = fused_product(node, context_)) {
    const auto negate = [&](TermId term) { return formula.add({Op::negate, node.type, {term}}); };
    const auto [a, b, c] = fma_operands(node, *fused, term_of, negate);
    return formula.add({Op::fma, node.type, {a, b, c}});
  }
  Term term{node.op, node.type, {}, node.bits};
  for (const NodeRef& operand : node.operands) term.operands.push_back(term_of(*operand));
  return formula.add(term);
}

TermId Flattener::flatten(Formula& formula, const Node& root,
                          Callback<TermId(const Access&)> bits_at, Where where) {
  const auto read = [&](const Shifted& shifted) {
    const auto content = [&](const Grid& grid) {
      return history_.content_seen(*shifted.node, grid);
    };
    return read_with_boundaries(formula, **shifted.node->view(), shifted.offsets,
                                {content, bits_at}, where);
  };
  std::vector<std::pair<Shifted, std::size_t>> path;
  const auto enter = [&](const Shifted& shifted) {
    if (!terms_.contains(shifted)) path.emplace_back(shifted, 0);
  };
  enter({&root, {}});
  while (!path.empty()) {
    auto& [shifted, next] = path.back();
    const Node& node = *shifted.node;
    if (next < node.operands.size()) {
      enter(operand_of(shifted, *node.operands[next++]));
    } else {
      terms_.emplace(shifted, node.op == Op::read ? read(shifted) : compute(formula, shifted));
      path.pop_back();
      if (terms_.size() > max_nodes) refuse(where, max_nodes, "operations");
      if (formula.reads() > max_reads) refuse(where, max_reads, "different reads");
    }
  }
  return terms_.at({&root, {}});
}

}  // namespace heddle::detail
