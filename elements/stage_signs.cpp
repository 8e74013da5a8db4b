// An expression `s` is taken for a stage of the field `u` if it is u plus something, and either
//  - that something is made of stencils on u or on the target, which are applied to s as well; or
//  - the statement's value is s plus something in turn, as in a predictor and its corrector.
// A value on the faces between cells is neither: other stencils make it than use it, and only its
// differences reach the result.
#include "elements/stage_signs.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cmath>
#include <ranges>
#include <unordered_set>

#include "elements/face_trial.hpp"
#include "elements/fail.hpp"
#include "elements/field_weights.hpp"

namespace heddle::detail {
namespace {

/// Nodes visited over all the stages of a statement, which bounds the time.
constexpr std::size_t max_visits = 20'000'000;

/// What the latest assignment has given a read, or null.
using Definitions = Callback<const Node*(const Node&)>;

class StageSearch {
 public:
  StageSearch(const FieldAssignment& assignment, Definitions definition_of, Where where)
      : root_(*assignment.value), target_(*assignment.target), where_(where) {
    tree_.add(root_);
    find_reaches();
    for (std::size_t k = 0, own = tree_.order.size(); k < own; ++k) {
      const Node& node = *tree_.order[k];
      const Node* value = node.op == Op::read ? definition_of(node) : nullptr;
      if (value == nullptr || value->shift_depth == 0) continue;
      definitions_[&node] = value;
      tree_.add(*value);
    }
  }

  void search() {
    for (const Node* node : tree_.order) {
      const auto reach = reaches_.find(node);
      const FieldWeight* own = tree_.main_field(*node);
      if (reach == reaches_.end() || own == nullptr || node->op == Op::shift ||
          node->op == Op::read || !is_floating(node->type) || !whole_sums_.contains(node)) {
        continue;
      }
      const std::vector<Face> faces = faces_passed(*own->field, reach->second);
      if (faces.empty() || !is_stage(*node, *own)) continue;
      for (const Face& face : faces) {
        if (!meanings_agree(*node, *own, face)) refuse(*own->field, face);
      }
    }
  }

 private:
  [[noreturn]] void refuse(const View& field, const Face& face) const {
    fail(where_,
         "an expression that looks like a stage of {} is shifted beyond the {} face of axis {}, "
         "where it could mean two things: write stage(e, u) to give it the field's boundary rules, "
         "as a time step needs, or extended(e) for its formula on the ghost cells",
         describe(field), face.side == Side::low ? "low" : "high", face.axis);
  }

  /// How far each node is shifted, by the shifts above it up to any `extended`.
  void find_reaches() {
    reaches_[&root_] = {};
    for (const Node* each : std::views::reverse(tree_.order)) {
      const Node& node = *each;
      const bool is_extended = node.op == Op::shift && node.bits == extends_formula;
      Reach reach = is_extended ? Reach{} : reaches_.at(&node);
      if (const auto* offsets = std::get_if<Coordinates>(&node.payload)) reach.move(*offsets);
      for (const NodeRef& operand : node.operands) {
        const auto [entry, is_new] = reaches_.try_emplace(operand.get(), reach);
        if (!is_new) entry->second.include(reach);
        if (!is_new || (node.op != Op::add && node.op != Op::subtract))
          whole_sums_.insert(operand.get());
      }
    }
  }

  bool is_stage(const Node& node, const FieldWeight& own) {
    if (is_corrected(node, own)) return true;
    if (node.shift_depth == 0 && definitions_.empty()) return false;
    if (visits_ += tree_.order.size(); visits_ > max_visits) {
      fail(where_,
           "this statement shifts too many large expressions beyond a face of {} to tell whether "
           "one is a stage of a time step: write stage(e, u) or extended(e) for them",
           describe(*own.field));
    }
    return repeats_stencils(node, own, *own.field) ||
           (!is_same_field(*own.field, target_) && repeats_stencils(node, own, target_));
  }

  bool is_corrected(const Node& stage, const FieldWeight& own) const {
    const auto is_update = [&](const Node& node) {
      const FieldWeight* weight = tree_.weight_in(node, *own.field);
      return weight != nullptr && weight->is_unshifted && std::abs(weight->weight - 1) < 0.5;
    };
    if (!is_update(stage) || !is_update(root_)) return false;
    std::unordered_set<const Node*> terms;
    const auto is_done = [&](const Node& node) {
      return tree_.weight_in(node, *own.field) == nullptr || terms.contains(&node);
    };
    visit_operands_first(root_, is_done, [&](const Node& node) { terms.insert(&node); });
    return terms.contains(&stage);
  }

  /// A node's form, in which `stage` stands for `field`, and other fields' stages for theirs.
  struct Form {
    std::size_t digest = 0;
    std::size_t as_operand = 0;
    bool holds_stage = false;
    bool holds_shift = false;
    bool holds_field = false;  // the stage's own, or the one that it stands for
  };

  /// Sums are alike in any order.
  static std::size_t digest_with(const Node& node,
                                 const std::unordered_map<const Node*, Form>& forms) {
    // Sources may differ in their times, and stages in their weights.
    if (node.shaped == nullptr) return 0;
    std::size_t digest = digest_of_leaf(node);
    const auto of = [&](std::size_t operand) {
      return forms.at(node.operands[operand].get()).as_operand;
    };
    if (node.op == Op::add) return of(0) + of(1);
    if (node.op == Op::subtract) return of(0) - of(1);
    if (node.op == Op::multiply) return (2 * of(0) + 1) * (2 * of(1) + 1);
    for (std::size_t operand = 0; operand < node.operands.size(); ++operand)
      boost::hash_combine(digest, of(operand));
    return digest;
  }

  std::unordered_map<const Node*, Form> forms_with(const Node& stage, const View& field) const {
    std::unordered_map<const Node*, Form> forms;
    const View& own = *tree_.main_field(stage)->field;
    for (const Node* node : tree_.order) {
      Form form{.digest = digest_with(*node, forms), .holds_shift = node->op == Op::shift};
      form.holds_field = node->op == Op::read && (is_same_field(**node->view(), field) ||
                                                  is_same_field(**node->view(), own));
      for (const NodeRef& operand : node->operands) {
        const Form& below = forms.at(operand.get());
        form.holds_field = form.holds_field || below.holds_field;
        form.holds_stage = form.holds_stage || below.holds_stage || operand.get() == &stage;
        form.holds_shift = form.holds_shift || (below.holds_shift && operand.get() != &stage);
      }
      form.as_operand = form.digest;
      const FieldWeight* main = tree_.main_field(*node);
      if (main != nullptr && !is_same_field(*main->field, own))
        form.as_operand = digest_of(*main->field);
      if (node == &stage) form.as_operand = digest_of(field);
      forms.emplace(node, form);
    }
    return forms;
  }

  /// Whether it adds only stencils on `source` that are applied to it as well.
  bool repeats_stencils(const Node& stage, const FieldWeight& own, const View& source) const {
    const auto forms = forms_with(stage, source);
    std::unordered_set<std::size_t> on_stage;
    for (const auto& [node, form] : forms) {
      // A shift alone is no stencil.
      if (form.holds_stage && form.holds_shift && !is_multiple_of_shift(*node))
        on_stage.insert(form.digest);
    }
    bool repeats = false;
    std::unordered_set<const Node*> seen;
    // A term of a stored rate may show a stage, but never shows that there is none.
    std::vector<std::pair<const Node*, bool>> terms{{&stage, false}};
    while (!terms.empty()) {
      const auto [term, is_stored] = terms.back();
      terms.pop_back();
      if (term->shaped == nullptr || !seen.insert(term).second) continue;
      if (on_stage.contains(forms.at(term).digest)) {
        repeats = true;
      } else if (term->op == Op::read) {
        const auto stored = definitions_.find(term);
        if (stored != definitions_.end() && !is_same_field(**term->view(), *own.field))
          terms.emplace_back(stored->second, true);
      } else if (const auto parts = linear_operands(*term);
                 !parts.empty() && term->op != Op::shift) {
        for (const Node* part : parts) terms.emplace_back(part, is_stored);
      } else if (!is_stored && forms.at(term).holds_field &&
                 (term->shift_depth > 0 || std::abs(own.weight - 1) >= 0.5)) {
        return false;  // a limited slope, say, or a chemical potential
      }
    }
    return repeats;
  }

  static bool is_multiple_of_shift(const Node& node) {
    const Node* inner = &node;
    while (inner->op != Op::shift && linear_operands(*inner).size() == 1)
      inner = linear_operands(*inner).front();
    return inner->op == Op::shift;
  }

  const Node& root_;
  const View& target_;
  Where where_;
  FieldWeights tree_;
  std::unordered_map<const Node*, Reach> reaches_;
  std::unordered_set<const Node*> whole_sums_;  // that are more than the start of one longer sum
  std::size_t visits_ = 0;
  std::unordered_map<const Node*, const Node*> definitions_;
};

}  // namespace

void refuse_unclear_stages(std::span<const Statement> statements, bool is_program) {
  // For each field, the places of the assignments to it.
  std::unordered_map<std::size_t, std::vector<std::size_t>> assigned;
  const auto definition_of = [&](const Node& read) -> const Node* {
    const auto times = assigned.find(digest_of(**read.view()));
    if (times == assigned.end() || times->second.front() >= read.bits) return nullptr;
    const std::size_t latest = *std::prev(std::ranges::lower_bound(times->second, read.bits));
    return std::get<FieldAssignment>(statements[latest].action).value.get();
  };
  for (std::size_t time = 0; time < statements.size(); ++time) {
    const auto* assignment = std::get_if<FieldAssignment>(&statements[time].action);
    if (assignment == nullptr) continue;
    const Node& value = *assignment->value;
    if (value.shift_depth > 1 && value.shaped->shape.cells() > 0)
      StageSearch(*assignment, definition_of, statements[time].where).search();
    if (is_program && !assignment->reduction)
      assigned[digest_of(*assignment->target)].push_back(time);
  }
}

}  // namespace heddle::detail
