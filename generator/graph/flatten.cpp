#include "generator/graph/flatten.hpp"

#include <boost/container_hash/hash.hpp>

#include <optional>
#include "elements/fail.hpp"
#include "elements/node_walk.hpp"
#include "elements/subscripts.hpp"
#include "generator/graph/boundaries.hpp"
#include "generator/graph/fma.hpp"
#include "generator/graph/gathers.hpp"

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

TermId term_for(Formula& formula, const Node& node, const TermIds& operands,
                const Context& context) {
  if (node.op == Op::shift || node.op == Op::require) return operands[0];
  if (node.op == Op::number) {
    const int place = context.argument_of(node);
    return place < 0 ? formula.add({Op::constant, node.type, {}, node.bits})
                     : formula.add({Op::number, node.type, {}, static_cast<std::uint64_t>(place)});
  }
  if (const auto fused = fused_product(node, context)) {
    const auto negate = [&](TermId term) { return formula.add({Op::negate, node.type, {term}}); };
    const TermIds factors = formula[operands[fused->operand]].operands;
    const auto [a, b, c] =
        fma_operands(*fused, {factors[0], factors[1], operands[1 - fused->operand]}, negate);
    return formula.add({Op::fma, node.type, {a, b, c}});
  }
  return formula.add({node.op, node.type, operands, node.op == Op::add ? 0 : node.bits});
}

void Flattener::share(SharedValues values) {
  // A term that reads an earlier value may stand for a product, which an fma must now take apart.
  if (!shared.values.empty()) {
    terms_.clear();
    shared_terms_.clear();
  }
  shared = std::move(values);
}

void Flattener::keep_to(const std::optional<Box>& cells) {
  if (std::exchange(used_, cells) != cells) terms_.clear();
}

TermId Flattener::known(Formula& formula, const Shifted& shifted, const Terms* terms) const {
  if (const auto use = shared.uses.find(shifted.node); use != shared.uses.end()) {
    const SharedValue& value = shared.values[use->second.value];
    Access access = value.stored;
    start_at(access.placement, sum_of(use->second.cell, shifted.offsets));
    for (int axis = 0; axis < value.shape.rank; ++axis) {
      if (!value.wraps[axis]) continue;
      access.placement.axes[axis].origin %= value.shape[axis];
      access.folds[axis] = {Fold::wrap, Fold::wrap};
    }
    return formula.decode(formula.read(access), access.placement.type);
  }
  if (terms == nullptr) return no_term;
  const auto found = terms->find(shifted);
  return found != terms->end() ? found->second : no_term;
}

TermId Flattener::flatten(Formula& formula, const Node& root, VersionSeen seen, Where where) {
  const TermId term = known(formula, {&root, {}}, &terms_);
  return term != no_term ? term : expand(formula, {&root, {}}, nullptr, seen, where);
}

TermId Flattener::flatten(Formula& formula, const SharedValue& value, VersionSeen seen,
                          Where where) {
  return expand(formula, {value.tree, value.first}, &value, seen, where);
}

TermId Flattener::subscript(Formula& formula, const Node& node, const TermIds& operands,
                            const Shape& cells, VersionSeen seen) {
  std::vector<TermId> terms(node.bounds().rank, operands.back());
  for (std::size_t axis = terms.size(); --axis > 0;) {
    const TermIds pair = formula[terms[axis]].operands;
    terms[axis - 1] = pair[0];
    terms[axis] = pair[1];
  }
  const Version version =
      operands.size() > 1 ? seen(*node.operands[0], *(*node.view())->grid) : no_version;
  const auto [value, may_stray] = subscripted_value(formula, node, version, terms, cells);
  if (may_stray && !node.is_sound()) may_stray_.emplace(value, Subscripts{&node, std::move(terms)});
  return value;
}

std::vector<CellCheck> Flattener::stray_checks(Formula& formula, const Node& root, VersionSeen seen,
                                               Where where) {
  std::vector<CellCheck> checks;
  if ((root.faults & stray_subscript) == 0) return checks;
  const TermId value = flatten(formula, root, seen, where);
  std::vector<const void*> sources;  // of the checks
  const auto add = [&](const Subscripts& each) {
    const void* source = source_of(*each.read);
    const auto place = std::ranges::find(sources, source) - sources.begin();
    if (place == std::ssize(sources)) {
      sources.push_back(source);
      return checks.push_back({no_term, stray_check(*each.read, where), each.terms});
    }
    const TermId strays = is_stray(formula, each.terms, each.read->bounds());
    for (std::size_t axis = 0; axis < each.terms.size(); ++axis)
      checks[place].numbers[axis] =
          formula.select(strays, each.terms[axis], checks[place].numbers[axis]);
  };
  for (const TermId term : formula.needed_by({&value, 1})) {
    for (auto [each, end] = may_stray_.equal_range(term); each != end; ++each) add(each->second);
  }
  for (std::size_t k = 0; k < checks.size(); ++k) {
    const Node* fails = strays_.try_emplace(sources[k], sources[k]).first->second.spoil(root);
    if (fails != nullptr) checks[k].fails = flatten(formula, *fails, seen, where);
  }
  std::erase_if(checks, [](const CellCheck& check) { return check.fails == no_term; });
  return checks;
}

TermId Flattener::expand(Formula& formula, const Shifted& root, const SharedValue* own,
                         VersionSeen seen, Where where) {
  Terms& terms = own != nullptr ? shared_terms_[own->shape.extents] : terms_;
  const auto leaf = [&](const Shifted& shifted) {
    const Node& node = *shifted.node;
    std::optional<View> widened;
    if (own != nullptr && node.shaped != nullptr) widened.emplace(**node.view()).shape = own->shape;
    const View& view = widened ? *widened : **node.view();
    if (node.op == Op::coordinate) {
      return shifted_coordinate(formula, view, static_cast<int>(node.bits),
                                shifted.offsets[node.bits]);
    }
    const auto version_of = [&](const Grid& grid) { return seen(node, grid); };
    const Box cells = own == nullptr && used_ ? *used_ : box_of(view.shape);
    return read_with_boundaries(formula, view, shifted.offsets, cells, version_of, where);
  };
  const std::size_t earlier_reads = formula.reads();
  std::size_t visits = 0;
  struct Open {
    Shifted shifted;
    bool is_kept = true;
    TermIds operands = {};
  };
  std::vector<Open> path{{root, own == nullptr}};
  while (true) {
    auto& [shifted, is_kept, operands] = path.back();
    const Node& node = *shifted.node;
    // The rest of a requirement's operands are figures for its message, and may be many.
    if (operands.size() < (node.op == Op::require ? 2 : node.operands.size())) {
      const Node& operand = *node.operands[operands.size()];
      const Shifted next = operand_of(shifted, operand);
      // What has no shape is the same under every shift of its user.
      const bool may_recur =
          is_shared(operand) || (operand.shaped == nullptr && shifted.offsets != Coordinates{});
      if (const TermId term = known(formula, next, may_recur ? &terms : nullptr); term != no_term) {
        operands.push_back(term);
      } else {
        path.push_back({next, may_recur});
      }
      continue;
    }
    const auto cells = [&] {
      return node.shaped == nullptr ? Shape{} : own != nullptr ? own->shape : node.shaped->shape;
    };
    const TermId term = is_subscripted_read(node)
                            ? subscript(formula, node, operands, cells(), seen)
                        : node.view() != nullptr ? leaf(shifted)
                                                 : term_for(formula, node, operands, context_);
    if (is_kept) terms.emplace(shifted, term);
    if (++visits > max_nodes) refuse(where, max_nodes, "operations");
    if (formula.reads() - earlier_reads > max_reads) refuse(where, max_reads, "different reads");
    path.pop_back();
    if (path.empty()) return term;
    path.back().operands.push_back(term);
  }
}

}  // namespace heddle::detail
