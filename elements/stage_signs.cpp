// An expression `s` is taken for a stage of the field `u` if it is u plus something, and either
//  - that something is made of stencils on u or on the target, which are applied to s as well; or
//  - the statement's value is s plus something in turn, as in a predictor and its corrector.
// A value on the faces between cells is neither: other stencils make it than use it, and only its
// differences reach the result.
//
// Both signs are sought in the form of the tree, which shows them at any scale and in any rate. A
// flat sum of weighted cells has no such form, so they are also sought in the weights, wherever a
// new state is made of `s`. A step whose stages are multiplied out shows as a Taylor series.
#include "elements/stage_signs.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cmath>
#include <map>
#include <ranges>
#include <unordered_set>

#include "elements/face_trial.hpp"
#include "elements/fail.hpp"
#include "elements/field_weights.hpp"
#include "elements/stencil_trial.hpp"

namespace heddle::detail {
namespace {

/// Nodes visited over all the stages of a statement, which bounds the time.
constexpr std::size_t max_visits = 20'000'000;

/// What the latest assignment has given a read, or null.
using DefinitionOf = Callback<const Node*(const Node&)>;

class StageSearch {
 public:
  StageSearch(const FieldAssignment& assignment, DefinitionOf definition_of, Where where)
      : root_(*assignment.value), target_(*assignment.target), where_(where) {
    tree_.add(root_);
    find_reaches();
    for (const Node* node : tree_.order) {
      if (node->op == Op::shift || !whole_sums_.contains(node)) continue;
      if (const auto state = tree_.state_of(*node)) states_.emplace(node, *state);
    }
    for (std::size_t k = 0, own = tree_.order.size(); k < own; ++k) {
      const Node& node = *tree_.order[k];
      const Node* value = node.op == Op::read ? definition_of(node) : nullptr;
      if (value == nullptr || value->shift_depth == 0) continue;
      definitions_[&node] = value;
      tree_.add(*value);
    }
  }

  void search() {
    std::vector<const Node*> formulas;
    std::ranges::copy_if(tree_.order, std::back_inserter(formulas), [&](const Node* node) {
      return whole_sums_.contains(node) && node->op != Op::shift && node->op != Op::read &&
             is_floating(node->type);
    });
    for (const Node* node : formulas) {
      const FieldWeight* main = tree_.main_field(*node);
      if (main != nullptr && passes_face(*node, *main) && is_stage_by_form(*node, *main))
        check_stage(*node, *main);
      const FieldWeight* state = state_of(*node);
      if (state != nullptr && passes_face(*node, *state) && is_stage_by_weights(*node, *state))
        check_stage(*node, *state);
    }
    const FieldWeight* stepped = state_of(root_);
    if (stepped == nullptr) return;
    for (const Node* node : formulas) {
      if (node->shift_depth > 0 && passes_face(*node, *stepped) &&
          is_taylor_series(stencil_in(root_, *stepped->field),
                           stencil_in(*node, *stepped->field))) {
        check_expanded_rate(*node, *stepped);
      }
    }
  }

 private:
  const FieldWeight* state_of(const Node& node) const {
    const auto found = states_.find(&node);
    return found != states_.end() ? &found->second : nullptr;
  }

  bool passes_face(const Node& node, const FieldWeight& own) const {
    return !faces_passed(*own.field, reaches_.at(&node)).empty();
  }

  /// The first face at which its two meanings differ, in words.
  std::optional<std::string> unclear_face(const Node& node, const FieldWeight& own,
                                          bool is_rate) const {
    for (const Face& face : faces_passed(*own.field, reaches_.at(&node))) {
      if (!meanings_agree(node, own, face, is_rate))
        return fmt::format("{} face of axis {}", face.side == Side::low ? "low" : "high",
                           face.axis);
    }
    return std::nullopt;
  }

  void check_stage(const Node& stage, const FieldWeight& own) const {
    if (const auto face = unclear_face(stage, own, false)) {
      fail(where_,
           "an expression that looks like a stage of {} is shifted beyond the {}, "
           "where it could mean two things: write stage(e, u) to give it the field's boundary "
           "rules, "
           "as a time step needs, or extended(e) for its formula on the ghost cells",
           describe(*own.field), *face);
    }
  }

  void check_expanded_rate(const Node& rate, const FieldWeight& own) const {
    if (const auto face = unclear_face(rate, own, true)) {
      fail(where_,
           "what looks like a time step of {} applies a rate to itself beyond the {}, where it "
           "could mean two things: write the step with stage(e, u), as in "
           "u + dt * f(stage(u + dt / 2 * f(u), u)), to keep the field's boundary rules, or "
           "f(extended(f(u))) for the formula on the ghost cells",
           describe(*own.field), *face);
    }
  }

  /// How far each node is shifted, by the shifts above it up to any `extended`.
  void find_reaches() {
    reaches_[&root_] = {};
    whole_sums_.insert(&root_);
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

  bool is_stage_by_weights(const Node& stage, const FieldWeight& own) {
    if (stage.shift_depth == 0 && definitions_.empty()) return false;
    return std::ranges::any_of(trial_.on_stage(stage, *own.field), [&](const auto& user) {
      const auto& [node, applied] = user;
      // The mean of a cell's neighbours is Jacobi's iterate, whatever is then made of it.
      const Stencil& mean = stencil_in(stage, *own.field);
      if (mean.size() > 1 && !mean.contains({}) && sum_of(mean) < 1.5 &&
          have_like_neighbours(mean, applied))
        return true;
      const FieldWeight* state = state_of(*node);
      if (state == nullptr || applied.size() < 2) return false;
      const View& source = *state->field;
      const bool is_own = is_same_field(source, *own.field);
      const Stencil& made = stencil_in(stage, source, is_own);
      // The greatest of some cells follows each of them in full.
      if (made.size() < 2 || sum_of(made) > 1.5) return false;
      if (!is_own) return have_like_neighbours(made, applied);
      if (have_like_neighbours(made, applied) && !extrapolates(made)) return true;
      // In Lax and Friedrichs's step, the mean of the neighbours stands for the cell.
      if (!made.contains({}) && have_like_neighbours(odd_part(made), applied)) return true;
      // A corrector carries things the same way as its predictor. Faces and back is not that.
      return node == &root_ && is_same_field(source, target_) && sum_of(applied) > 0.25 &&
             compare_leaning(made, applied) > 0;
    });
  }

  const Stencil& stencil_in(const Node& node, const View& field, bool through_rates = true) {
    const auto [entry, is_new] = on_fields_.try_emplace({digest_of(field), through_rates});
    if (is_new)
      entry->second = trial_.on_field(field, through_rates ? definitions_ : Definitions{});
    return entry->second[&node];
  }

  bool is_stage_by_form(const Node& node, const FieldWeight& own) {
    if (is_corrected(node, own)) return true;
    if (node.shift_depth == 0 && definitions_.empty()) return false;
    if (visits_ += tree_.order.size(); visits_ > max_visits) {
      fail(where_,
           "this statement shifts too many large expressions beyond a face of {} to tell whether "
           "one is a stage of a time step: write stage(e, u) or extended(e) for them",
           describe(*own.field));
    }
    return (repeats_stencils(node, own, *own.field) && !lies_upwind(node, own)) ||
           (!is_same_field(*own.field, target_) && repeats_stencils(node, own, target_));
  }

  /// As a stage it would go back in time: it is a value on a face, made with an upwind slope.
  bool lies_upwind(const Node& node, const FieldWeight& own) {
    const FieldWeight* stepped = state_of(root_);
    return stepped != nullptr && is_same_field(*stepped->field, *own.field) &&
           compare_leaning(stencil_in(node, *own.field),
                           trial_.on_stage(node, *own.field)[&root_]) < 0;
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
        const bool is_stage = tree_.are_copies(*operand, stage);
        form.holds_stage = form.holds_stage || below.holds_stage || is_stage;
        form.holds_shift = form.holds_shift || (below.holds_shift && !is_stage);
      }
      form.as_operand = form.digest;
      const FieldWeight* main = tree_.main_field(*node);
      if (main != nullptr && !is_same_field(*main->field, own))
        form.as_operand = digest_of(*main->field);
      if (tree_.are_copies(*node, stage)) form.as_operand = digest_of(field);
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
        if (const Node* rate = rate_in(*term, *own.field, source)) terms.emplace_back(rate, true);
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

  /// What was stored in a field that a stage of `own` reads, if that may be a rate; or null.
  const Node* rate_in(const Node& read, const View& own, const View& source) const {
    const View& field = **read.view();
    const auto stored = definitions_.find(&read);
    if (stored == definitions_.end() || is_same_field(field, own)) return nullptr;
    // Two unknowns step by stencils on each other, as the depth in `bottom + h` and the flow do.
    const bool is_unknown =
        !is_same_field(source, own) && tree_.weight_in(*stored->second, field) != nullptr;
    return is_unknown ? nullptr : stored->second;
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
  Definitions definitions_;
  std::unordered_map<const Node*, FieldWeight> states_;
  StencilTrial trial_{tree_};
  std::map<std::pair<std::size_t, bool>, Stencils> on_fields_;
};

}  // namespace

void refuse_unclear_stages(std::span<const Statement> statements, bool is_program,
                           std::span<const FieldAssignment> stored) {
  // For each field, the places of the assignments to it.
  std::unordered_map<std::size_t, std::vector<std::size_t>> assigned;
  const auto definition_of = [&](const Node& read) -> const Node* {
    const auto times = assigned.find(digest_of(**read.view()));
    if (times == assigned.end() || times->second.front() >= read.bits) {
      const auto earlier = std::ranges::find_if(stored, [&](const FieldAssignment& each) {
        return is_same_field(*each.target, **read.view());
      });
      return earlier != stored.end() ? earlier->value.get() : nullptr;
    }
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
