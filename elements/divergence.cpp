#include "elements/divergence.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

/// Finds what depends on the item. Facts only ever accumulate, so repeating the walk until none is
/// new carries them round every loop.
class Divergence {
 public:
  void check(const Actions& body) {
    do {
      has_learnt_ = false;
      depends_.clear();
      varying_.clear();
      walk(body, false);
    } while (has_learnt_);
  }

 private:
  /// The jumps that only some items take.
  struct Jumps {
    bool breaks = false;
    bool continues = false;
    bool returns = false;

    bool any() const { return breaks || continues || returns; }
    void merge(const Jumps& other) {
      breaks = breaks || other.breaks;
      continues = continues || other.continues;
      returns = returns || other.returns;
    }
  };

  /// A bit for each `Var` and private array, set if it depends on the item.
  using Variables = boost::dynamic_bitset<>;

  std::size_t bit_of(const Scratch& scratch) {
    const std::size_t bit = bits_.try_emplace(&scratch, bits_.size()).first->second;
    varying_.resize(bits_.size());
    return bit;
  }

  /// Returns whether that has added any.
  bool include(Variables& in, Variables others) const {
    in.resize(bits_.size());
    others.resize(bits_.size());
    const bool adds = !others.is_subset_of(in);
    in |= others;
    return adds;
  }

  void mark(const void* load_or_loop) {
    if (divergent_.insert(load_or_loop).second) has_learnt_ = true;
  }

  /// The variables as they are now may be those at the loop's head, or after it.
  void carry() {
    if (include(carried_[loop_], varying_)) has_learnt_ = true;
  }

  bool depends_on_item(const Node& root) {
    const auto visit = [&](const Node& node) {
      depends_[&node] =
          node.op == Op::item_id || node.op == Op::atomic || node.op == Op::raw ||
          divergent_.contains(&node) ||
          std::ranges::any_of(node.operands, [&](auto& each) { return depends_.at(each.get()); });
    };
    visit_operands_first(
        root, [&](const Node& node) { return depends_.contains(&node); }, visit);
    return depends_.at(&root);
  }

  void evaluate(const Action& action, bool partial) {
    const Node& node = *action.node;
    if (node.op == Op::barrier && partial) {
      fail(action.where,
           "every item of a group must reach each barrier, but this one is under a condition, or "
           "after a jump, that depends on the item");
    }
    const Scratch* scratch = node.scratch();
    if (scratch == nullptr || scratch->kind == ScratchKind::local_array) return;
    const std::size_t bit = bit_of(*scratch);
    if (node.op == Op::load && varying_[bit]) mark(&node);
    if (node.op != Op::store) return;
    const bool keeps_other_elements = scratch->kind != ScratchKind::variable && varying_[bit];
    varying_[bit] = keeps_other_elements || partial || depends_on_item(node);
  }

  Jumps loop(const Action& action, bool partial) {
    partial =
        partial || divergent_.contains(&action) || (action.node && depends_on_item(*action.node));
    const Action* const outer = std::exchange(loop_, &action);
    carry();
    varying_ = carried_[loop_];
    const Jumps inside = walk(action.body, partial);
    carry();
    varying_ = carried_[loop_];
    loop_ = outer;
    if (inside.breaks || inside.returns) mark(&action);
    return {.returns = inside.returns};
  }

  Jumps branch(const Action& action, bool partial) {
    const bool splits = partial || depends_on_item(*action.node);
    Variables other = varying_;
    Jumps jumps = walk(action.body, splits);
    varying_.swap(other);
    jumps.merge(walk(action.otherwise, splits));
    include(varying_, std::move(other));
    return jumps;
  }

  /// `partial`: only some of the group's items may be here.
  Jumps walk(const Actions& actions, bool partial) {
    Jumps jumps;
    for (const Action& action : actions) {
      partial = partial || jumps.any();
      switch (action.kind) {
        case Action::Kind::evaluate: evaluate(action, partial); break;
        case Action::Kind::loop: jumps.merge(loop(action, partial)); break;
        case Action::Kind::branch: jumps.merge(branch(action, partial)); break;
        case Action::Kind::jump:
          if (action.jump != Jump::return_item) carry();
          jumps.merge({partial && action.jump == Jump::break_loop,
                       partial && action.jump == Jump::continue_loop,
                       partial && action.jump == Jump::return_item});
          break;
      }
    }
    return jumps;
  }

  /// Loads whose value, and loops whose count of iterations, depends on the item.
  std::unordered_set<const void*> divergent_;
  std::unordered_map<const Action*, Variables> carried_;  // for each loop
  bool has_learnt_ = false;

  std::unordered_map<const Scratch*, std::size_t> bits_;
  Variables varying_;  // at this point of the walk
  const Action* loop_ = nullptr;
  std::unordered_map<const Node*, bool> depends_;
};

}  // namespace

void check_barriers(const Actions& body) { Divergence().check(body); }

}  // namespace heddle::detail
