#include "elements/divergence.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

/// Finds what depends on the item. Facts only ever accumulate, so repeating the walk until none is
/// new carries them round every loop.
class Divergence {
 public:
  void check(const Actions& body) {
    std::size_t known = 0;
    do {
      known = divergent_.size();
      depends_.clear();
      walk(body, false);
    } while (divergent_.size() != known);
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

  bool depends_on_item(const Node& root) {
    const auto visit = [&](const Node& node) {
      depends_[&node] =
          node.op == Op::item_id || node.op == Op::atomic || node.op == Op::raw ||
          divergent_.contains(node.scratch()) ||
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
    if (node.op == Op::store && scratch != nullptr && scratch->kind != ScratchKind::local_array &&
        (partial || depends_on_item(node))) {
      divergent_.insert(scratch);
    }
  }

  Jumps loop(const Action& action, bool partial) {
    partial =
        partial || divergent_.contains(&action) || (action.node && depends_on_item(*action.node));
    const Jumps inside = walk(action.body, partial);
    if (inside.breaks || inside.returns) divergent_.insert(&action);
    return {.returns = inside.returns};
  }

  /// `partial`: only some of the group's items may be here.
  Jumps walk(const Actions& actions, bool partial) {
    Jumps jumps;
    for (const Action& action : actions) {
      partial = partial || jumps.any();
      switch (action.kind) {
        case Action::Kind::evaluate: evaluate(action, partial); break;
        case Action::Kind::loop: jumps.merge(loop(action, partial)); break;
        case Action::Kind::branch: {
          const bool splits = partial || depends_on_item(*action.node);
          jumps.merge(walk(action.body, splits));
          jumps.merge(walk(action.otherwise, splits));
          break;
        }
        case Action::Kind::jump:
          jumps.merge({partial && action.jump == Jump::break_loop,
                       partial && action.jump == Jump::continue_loop,
                       partial && action.jump == Jump::return_item});
          break;
      }
    }
    return jumps;
  }

  /// Variables whose value, and loops whose count of iterations, depends on the item.
  std::unordered_set<const void*> divergent_;
  std::unordered_map<const Node*, bool> depends_;
};

}  // namespace

void check_barriers(const Actions& body) { Divergence().check(body); }

}  // namespace heddle::detail
