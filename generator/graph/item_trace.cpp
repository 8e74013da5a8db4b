#include "generator/graph/item_trace.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <map>
#include <unordered_map>

#include "generator/graph/faults.hpp"
#include "generator/ir/facts.hpp"

namespace heddle::detail {
namespace {

constexpr int max_rounds = 6, max_depth = 64;

/// What is known of a value.
struct Symbolised {
  std::optional<Wide> number = {};
  std::optional<std::size_t> digest = {};  // of how it is computed
};

template <class... Parts>
Symbolised digest_of(const Parts&... parts) {
  return {{}, boost::hash_value(std::tuple(parts...))};
}

Symbolised exactly(Wide number) {
  return {number, boost::hash_value(static_cast<std::uint64_t>(number))};
}

class Tracer {
 public:
  Tracer(const ItemIds& ids, std::int64_t& budget) : ids_(ids), budget_(budget) {}

  /// How some actions end. After `lost`, the item may or may not have jumped.
  enum class Flow : std::uint8_t { goes_on, breaks, continues, lost, ends };

  Flow run(std::span<const Action> actions, Where outer) {
    for (std::size_t next = 0; next < actions.size() && budget_ > 0; ++next) {
      evaluated_ = {};
      if (next == 0 || !is_load(actions[next - 1]))
        line_ = line_of_first(actions.subspan(next), outer);
      if (const Flow flow = run(actions[next]); flow != Flow::goes_on) return flow;
    }
    return budget_ > 0 ? Flow::goes_on : Flow::ends;
  }

  std::vector<Touch> touches;

 private:
  Flow run(const Action& action) {
    --budget_;
    if (action.kind == Action::Kind::jump) {
      constexpr std::array flows{Flow::breaks, Flow::continues, Flow::ends};
      return flows[static_cast<std::size_t>(action.jump)];
    }
    if (action.kind == Action::Kind::loop) return repeat(action);
    if (action.kind == Action::Kind::evaluate) {
      pinned_[action.node.get()] = act(*action.node);
      return Flow::goes_on;
    }
    const auto holds = value_of(*action.node, true).number;
    return holds ? run(*holds != 0 ? action.body : action.otherwise, line_) : pass_over(action);
  }

  /// Forgets all that a branch or loop may change.
  Flow pass_over(const Action& unknown) {
    Flow flow = Flow::goes_on;
    for_each_action({&unknown, 1}, [&](const Action& action) {
      --budget_;
      if (action.kind == Action::Kind::jump && action.jump == Jump::return_item) flow = Flow::ends;
      if (action.kind == Action::Kind::jump && unknown.kind == Action::Kind::branch)
        flow = std::max(flow, Flow::lost);
      if (action.kind != Action::Kind::evaluate) return;
      if (action.node->op == Op::barrier) ++phase_;
      if (action.node->op == Op::store) variables_.erase(action.node->scratch());
    });
    written_.clear();
    return flow;
  }

  Flow repeat(const Action& loop) {
    std::array<Wide, 3> bounds{0, max_rounds + 1, 1};
    for (std::size_t k = 0; loop.node && k < bounds.size(); ++k) {
      const auto bound = value_of(*loop.node->operands[k], true).number;
      if (!bound) return pass_over(loop);
      bounds[k] = *bound;
    }
    const Where line = line_;
    const auto [begin, end, step] = bounds;
    for (int round = 0; round <= max_rounds; ++round) {
      const Wide counter = begin + round * step;
      if (step == 0 || (step > 0 ? counter >= end : counter <= end)) return Flow::goes_on;
      if (round == max_rounds) break;
      if (loop.node) pinned_[loop.node.get()] = exactly(counter);
      const Flow flow = run(loop.body, line);
      if (flow == Flow::breaks) return Flow::goes_on;
      if (flow == Flow::ends) return flow;
      if (flow == Flow::lost) break;
    }
    return pass_over(loop);
  }

  /// Nothing, unless the subscripts are known and in range.
  std::optional<Touch> locate(const Node& access) {
    Touch touch{.access = &access, .phase = phase_, .value = {}, .where = line_};
    const Shape bounds = access.bounds();
    for (int axis = 0; axis < bounds.rank; ++axis) {
      const auto subscript = value_of(*access.operands[axis], false).number;
      if (!subscript || *subscript < 0 || *subscript >= bounds[axis]) return std::nullopt;
      touch.cell[axis] = touch.subscripts[axis] = static_cast<std::int64_t>(*subscript);
    }
    if (const ViewRef* view = access.view())
      touch.cell = (*view)->placement.in_grid(touch.subscripts);
    return touch;
  }

  Symbolised held_at(const Touch& touch) const {
    const Touch::Element element = touch.element();
    if (const auto own = written_.find(element); own != written_.end()) return own->second;
    const Scratch* scratch = touch.access->scratch();
    if (scratch == nullptr) return digest_of(element, phase_);
    if (scratch->kind == ScratchKind::local_array) return digest_of(element, phase_, ids_.group);
    return literal(touch.access->type, scratch->entries[touch.cell[0]]);
  }

  static Symbolised literal(Type type, std::uint64_t bits) {
    return is_floating(type) ? digest_of(bits) : exactly(facts_of_literal(type, bits).low);
  }

  Symbolised act(const Node& node) {
    Symbolised last;
    for (const NodeRef& operand : node.operands) last = value_of(*operand, node.op != Op::load);
    if (node.op == Op::barrier) {
      ++phase_;
      written_.clear();
    }
    const Scratch* scratch = node.scratch();
    if (scratch != nullptr && scratch->kind == ScratchKind::variable) {
      if (node.op == Op::store) variables_[scratch] = last;
      return variables_[scratch];
    }
    unused_.erase(&node);
    const bool is_private = scratch != nullptr && scratch->kind == ScratchKind::private_array;
    if (memory_of(node) == nullptr || is_private || node.is_sound()) return {};
    auto touch = locate(node);
    if (!touch) return {};
    const Symbolised held = held_at(*touch);
    if (node.op == Op::load) {
      if (!written_.contains(touch->element())) unused_.emplace(&node, *touch);
      return held;
    }
    if (node.op == Op::store) {
      if (last.digest && last.digest == held.digest) return {};  // it changes nothing
      touch->value = last.digest;
    }
    written_[touch->element()] = node.op == Op::store ? last : Symbolised{};
    touches.push_back(*touch);
    return {};
  }

  /// A load counts only once its value `is_used`.
  Symbolised value_of(const Node& node, bool is_used, int depth = 0) {
    if (--budget_ < 0 || depth > max_depth) return {};
    if (is_literal(node.op) && !node.is_argument) return literal(node.type, node.bits);
    if (node.op == Op::item_id) return exactly(ids_.item[node.bits]);
    if (node.op == Op::group_id) return exactly(ids_.group[node.bits]);
    if (is_pinned(node.op) || node.op == Op::counter) {
      if (const auto load = is_used ? unused_.find(&node) : unused_.end(); load != unused_.end())
        touches.push_back(unused_.extract(load).mapped());
      return pinned_[&node];
    }
    if (node.scope == 0 && node.operands.empty()) return digest_of(&node);
    auto& evaluated = evaluated_[is_used ? 1 : 0];
    if (const auto known = evaluated.find(&node); known != evaluated.end()) return known->second;
    const Symbolised value = compute(node, is_used, depth + 1);
    return evaluated[&node] = value;
  }

  Symbolised compute(const Node& node, bool is_used, int depth) {
    std::vector<Facts> facts;
    std::optional<std::size_t> digest = digest_of(node.op, node.type, node.bits).digest;
    for (const NodeRef& operand : node.operands) {
      const Symbolised value = value_of(*operand, is_used && !is_logic(node), depth);
      if (node.op == Op::select && facts.empty()) {
        if (value.number)
          return value_of(*node.operands[*value.number != 0 ? 1 : 2], is_used, depth);
        is_used = false;
      }
      facts.push_back(value.number ? Facts{*value.number, *value.number}
                                   : facts_of_type(operand->type));
      if (!value.digest) digest.reset();
      if (digest) boost::hash_combine(*digest, value.digest.value_or(0));
    }
    if (facts.empty()) return {};
    const Facts result = derive_facts(node.op, node.type, facts);
    const bool is_known = result.low == result.high && result.within(facts_of_type(node.type));
    return is_known ? exactly(result.low) : Symbolised{{}, digest};
  }

  const ItemIds& ids_;
  std::int64_t& budget_;
  int phase_ = 0;
  Where line_;
  std::unordered_map<const Node*, Symbolised> pinned_;
  std::unordered_map<const Scratch*, Symbolised> variables_;
  std::map<Touch::Element, Symbolised> written_;  // by this item, since the last barrier
  std::unordered_map<const Node*, Touch> unused_;
  std::array<std::unordered_map<const Node*, Symbolised>, 2> evaluated_;  // for the action in hand
};

}  // namespace

std::vector<Touch> trace_item(const ItemKernel& kernel, const ItemIds& ids, Where where,
                              std::int64_t& budget) {
  Tracer tracer(ids, budget);
  tracer.run(kernel.body, where);
  return std::move(tracer.touches);
}

}  // namespace heddle::detail
