#include "elements/field_weights.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cmath>
#include <numbers>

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

FieldWeights::Weights FieldWeights::derive_weights(const Node& node) const {
  if (node.op == Op::read) return {{node.view()->get(), 1, true, true}};
  const auto parts = linear_operands(node);
  if (parts.empty()) return {};
  Weights weights = weights_of(*parts.front());
  double factor = node.op == Op::negate ? -1 : 1;
  if (node.op == Op::multiply || node.op == Op::divide) {
    const Node& other = *node.operands[parts[0] == node.operands[0].get()];
    if (other.shaped != nullptr) return {};
    factor = node.op == Op::multiply ? uniform_value(other) : 1 / uniform_value(other);
  }
  for (FieldWeight& each : weights) {
    each.weight *= factor;
    if (node.op == Op::shift && node.bits != extends_formula)
      each.has_centre = each.is_unshifted = false;
  }
  if (parts.size() == 1 || (node.op == Op::select && !weights.empty())) return weights;
  for (FieldWeight term : weights_of(*parts.back())) {
    if (node.op == Op::subtract) term.weight = -term.weight;
    add_weight(weights, term);
  }
  if (weights.size() > max_fields) {
    std::ranges::stable_sort(weights, {}, distance_from_one);
    weights.resize(max_fields);
  }
  return weights;
}

double FieldWeights::derive_uniform(const Node& node) {
  if (node.op == Op::shift) return uniform_value(*node.operands[0]);
  if (node.op == Op::read && node.shaped != nullptr) {
    if (node.type == Type::boolean) return 1;
    // From 1 to 2 and far apart. They go by first use, so that all processes decide alike.
    const double next =
        1 + std::fmod(static_cast<double>(levels_.size() + 1) * std::numbers::egamma, 1);
    const double level = levels_.try_emplace(digest_of(**node.view()), next).first->second;
    fields_by_level_.try_emplace(level, node.view()->get());
    return level;
  }
  std::array<double, 3> operands{};
  std::ranges::transform(node.operands, operands.begin(),
                         [&](const NodeRef& operand) { return uniform_value(*operand); });
  return trial_value(node, operands);
}

void FieldWeights::add(const Node& root) {
  const auto is_done = [&](const Node& node) { return facts_.contains(&node); };
  visit_operands_first(root, is_done, [&](const Node& node) {
    order.push_back(&node);
    std::size_t digest = digest_of_leaf(node);
    for (const NodeRef& operand : node.operands)
      boost::hash_combine(digest, facts_.at(operand.get()).digest);
    facts_.emplace(&node, Facts{node.shaped != nullptr ? derive_weights(node) : Weights{},
                                derive_uniform(node), digest});
  });
}

const FieldWeight* FieldWeights::weight_in(const Node& node, const View& field) const {
  const Weights& weights = weights_of(node);
  const auto found = std::ranges::find_if(
      weights, [&](const FieldWeight& each) { return is_same_field(*each.field, field); });
  return found != weights.end() ? &*found : nullptr;
}

const FieldWeight* FieldWeights::main_field(const Node& node) const {
  const FieldWeight* main = nullptr;
  for (const FieldWeight& each : weights_of(node)) {
    if (each.has_centre && (main == nullptr || distance_from_one(each) < distance_from_one(*main)))
      main = &each;
  }
  return main;
}

std::optional<FieldWeight> FieldWeights::state_of(const Node& node) const {
  // A source may have a weight of 1 as well, but is not shifted.
  const auto rank = [](const FieldWeight& each) {
    return std::pair(each.is_unshifted, distance_from_one(each));
  };
  std::optional<FieldWeight> state;
  for (const FieldWeight& each : weights_of(node)) {
    if (distance_from_one(each) < 0.5 && (!state || rank(each) < rank(*state))) state = each;
  }
  if (state) return state;
  // Weights that are fields themselves show only in the value.
  constexpr double rounding = 1e-5;
  const double value = uniform_value(node);
  const auto near = fields_by_level_.lower_bound(value - rounding);
  if (near == fields_by_level_.end() || !(near->first < value + rounding)) return std::nullopt;
  return FieldWeight{near->second, value / near->first};
}

}  // namespace heddle::detail
