#include "elements/field_weights.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cmath>

#include "elements/face_trial.hpp"

namespace heddle::detail {
namespace {

/// In one node. Those furthest from 1 are dropped, so that a long sum takes linear time.
constexpr std::size_t max_fields = 8;

double distance_from_one(const FieldWeight& each) { return std::abs(each.weight - 1); }

void add_weight(std::vector<FieldWeight>& sum, const FieldWeight& term) {
  const auto same = std::ranges::find_if(
      sum, [&](const FieldWeight& each) { return is_same_field(*each.field, *term.field); });
  if (same == sum.end()) return sum.push_back(term);
  const double weight = same->weight + term.weight;
  if (std::abs(weight) <= 1e-5 * std::abs(term.weight)) {
    sum.erase(same);
  } else {
    *same = {term.field, weight, same->has_centre || term.has_centre,
             same->is_unshifted && term.is_unshifted};
  }
}

}  // namespace

bool is_same_field(const View& a, const View& b) {
  return a.grid == b.grid && a.placement == b.placement;
}

std::size_t digest_of(const View& field) {
  std::size_t digest = boost::hash_value(std::tuple(field.grid.get(), field.placement.byte_offset));
  for (const AxisMap& map : field.placement.axes)
    boost::hash_combine(digest, std::tuple(map.source, map.origin, map.step));
  return digest;
}

std::size_t digest_of_leaf(const Node& node) {
  if (node.op == Op::read) return digest_of(**node.view());
  const auto* offsets = std::get_if<Coordinates>(&node.payload);
  return boost::hash_value(std::tuple(node.op, node.bits, offsets ? *offsets : Coordinates{}));
}

boost::container::static_vector<const Node*, 2> linear_operands(const Node& node) {
  if (node.operands.empty()) return {};
  const Node *a = node.operands.front().get(), *b = node.operands.back().get();
  switch (node.op) {
    case Op::shift:
    case Op::convert:
    case Op::negate: return {a};
    case Op::add:
    case Op::subtract: return {a, b};
    case Op::select:  // as by a mask
      if (a->shift_depth > 0) return {};
      return {node.operands[1].get(), b};
    case Op::multiply:
    case Op::min:  // as for a floor
    case Op::max:
    case Op::fmin:
    case Op::fmax:
      if (a->shaped == nullptr || (a->shift_depth == 0 && b->shift_depth > 0)) return {b};
      [[fallthrough]];
    case Op::divide:
      if (b->shaped == nullptr || (b->shift_depth == 0 && a->shift_depth > 0)) return {a};
      return {};
    default: return {};
  }
}

FieldWeights::Weights FieldWeights::derive(const Node& node) const {
  if (node.op == Op::read) return {{node.view()->get(), 1, true, true}};
  const auto parts = linear_operands(node);
  if (parts.empty()) return {};
  Weights weights = weights_.at(parts.front());
  double factor = node.op == Op::negate ? -1 : 1;
  if (node.op == Op::multiply || node.op == Op::divide) {
    const auto value = values_.find(node.operands[parts[0] == node.operands[0].get()].get());
    if (value == values_.end()) return {};
    factor = node.op == Op::multiply ? value->second : 1 / value->second;
  }
  for (FieldWeight& each : weights) {
    each.weight *= factor;
    if (node.op == Op::shift && node.bits != extends_formula)
      each.has_centre = each.is_unshifted = false;
  }
  if (parts.size() == 1 || (node.op == Op::select && !weights.empty())) return weights;
  for (FieldWeight term : weights_.at(parts.back())) {
    if (node.op == Op::subtract) term.weight = -term.weight;
    add_weight(weights, term);
  }
  if (weights.size() > max_fields) {
    std::ranges::stable_sort(weights, {}, distance_from_one);
    weights.resize(max_fields);
  }
  return weights;
}

void FieldWeights::add(const Node& root) {
  const auto is_done = [&](const Node& node) { return weights_.contains(&node); };
  visit_operands_first(root, is_done, [&](const Node& node) {
    order.push_back(&node);
    weights_.emplace(&node, node.shaped != nullptr ? derive(node) : Weights{});
    if (node.shaped != nullptr) return;
    std::array<double, 3> operands{};
    std::ranges::transform(node.operands, operands.begin(),
                           [&](const NodeRef& operand) { return values_.at(operand.get()); });
    values_.emplace(&node, trial_value(node, operands));
  });
}

const FieldWeight* FieldWeights::weight_in(const Node& node, const View& field) const {
  const Weights& weights = weights_.at(&node);
  const auto found = std::ranges::find_if(
      weights, [&](const FieldWeight& each) { return is_same_field(*each.field, field); });
  return found != weights.end() ? &*found : nullptr;
}

const FieldWeight* FieldWeights::main_field(const Node& node) const {
  const FieldWeight* main = nullptr;
  for (const FieldWeight& each : weights_.at(&node)) {
    if (each.has_centre && (main == nullptr || distance_from_one(each) < distance_from_one(*main)))
      main = &each;
  }
  return main;
}

}  // namespace heddle::detail
