#include "generator/schedule/fuse.hpp"

#include <algorithm>
#include <set>

#include "elements/fail.hpp"
#include "generator/graph/cell_checks.hpp"
#include "generator/graph/flatten.hpp"
#include "generator/schedule/hazards.hpp"
#include "generator/schedule/recompute.hpp"
#include "generator/schedule/spill.hpp"

namespace heddle::detail {
namespace {

/// Each takes local memory and registers.
constexpr std::size_t max_reductions = 8;
/// Compilers take more than linear time over a kernel, and gain nothing from one so long.
constexpr int max_fused_terms = 20000;
/// Each is compared with all before it.
constexpr std::size_t max_fused_statements = 512;

bool is_same_place(Where a, Where b) {
  return a.line() == b.line() && a.column() == b.column() &&
         std::string_view(a.file_name()) == b.file_name();
}

class Fuser {
 public:
  Fuser(const Context& context, History& history, int first, Where where)
      : context_(context), history_(history), flattener_(context, history), checks_(context) {
    stage_.first_statement = stage_.last_statement = first;
    stage_.where = where;
  }

  /// After a refusal, nothing more may be added.
  bool try_add(const FieldAssignment& assignment, int statement, Where where) {
    const bool is_first = writes_.empty();
    const Shape shape = assignment.shape().rank > 0 ? assignment.shape() : stage_.shape;
    const auto refuse = [&](const char* reason) {
      stage_.why_it_ends =
          located(fmt::format("Not fused with the next statement, which {}", reason), where) + '.';
      return false;
    };
    if (!is_first && (shape.cells() == 0 || (stage_.shape.rank > 0 && shape != stage_.shape))) {
      return refuse("has another shape");
    }
    if (needs_temporary_ || is_too_large_) return refuse("follows one that needs a temporary");
    if (context_.options.checked && !is_same_place(where, stage_.where))
      return refuse("is checked on its own");
    if (writes_.size() == max_fused_statements) return refuse("would make the kernel too large");
    box_ = box_of(shape);
    std::vector<CellCheck> checks;
    const View& target = *assignment.target;
    Write write{access_to(target, history_.version_at(*target.grid, statement + 1)),
                history_.version_at(*target.grid, statement), no_term, assignment.reduction};
    if (const Write* original = reduction_copied_by(assignment)) {
      write.term = original->term;
      write.reduction = original->reduction;
    } else {
      write.term = value_of(assignment, where);
      checks = checks_.of(assignment, where, stage_.formula,
                          [&](const Node& node) { return term_of(node, where); });
    }
    buffers_.emplace(write.target.version, target.placement.type);

    const bool needs_temporary = clashes_in_small_part(write, shape);
    const bool is_too_large = std::ssize(buffers_) > context_.max_buffers();
    if (!is_first) {
      if (blocked_by_ != nullptr) return refuse(blocked_by_);
      if (needs_temporary) return refuse("reads cells that it overwrites");
      if (!may_follow(write, statement))
        return refuse("writes the same field in another way, or is one reduction too many");
      if (is_too_large || stage_.formula.size() > max_fused_terms)
        return refuse("would make the kernel too large");
    }
    needs_temporary_ = needs_temporary;
    is_too_large_ = is_too_large;
    stage_.shape = shape;
    stage_.last_statement = statement;
    terms_ = stage_.formula.size();
    std::ranges::move(checks, std::back_inserter(stage_.checks));
    accept(write);
    return true;
  }

  int last_statement() const { return stage_.last_statement; }

  int terms() const { return terms_; }

  std::vector<Stage> finish() {
    drop_unseen_stores();
    if (stage_.outputs.empty()) return {};
    for (const Output& output : stage_.outputs) {
      for (Store& store : stage_.stores) {
        if (store.target.grid == output.grid) store.target.version = output.after;
      }
    }
    std::vector<Stage> stages;
    if (is_too_large_) {
      // The value and each check may read different buffers.
      const int share = (context_.max_buffers() - 2) / static_cast<int>(1 + stage_.checks.size());
      stages = spill_to_fit(stage_, stage_.checks.empty() ? share : std::max(share, 3), history_);
    }
    if (needs_temporary_) {
      Store& store = stage_.stores.front();
      auto [part, temporary] = spill(stage_, store.bits, store.target.placement.type, history_);
      stages.push_back(std::move(part));
      store.bits = stage_.formula.read(temporary);
    }
    choose_output_modes(stage_, history_);
    stages.push_back(std::move(stage_));
    return stages;
  }

 private:
  struct Write {
    Access target;
    Version before = no_version;
    TermId term = no_term;
    std::optional<ReductionKind> reduction;
  };

  void drop_unseen_stores() {
    std::erase_if(stage_.outputs, [&](const Output& output) {
      const auto is_own = [&](const Store& store) { return store.target.grid == output.grid; };
      const int last = stage_.last_statement;
      return std::max(history_.last_read(output.before), history_.last_read(output.after)) <=
                 last &&
             history_.is_unseen_after(*output.grid, last) &&
             std::erase_if(stage_.stores, is_own) > 0;
    });
  }

  /// `total = sum(u)` is a reduction and then a copy, which need not wait for it.
  const Write* reduction_copied_by(const FieldAssignment& assignment) const {
    const Node& value = *assignment.value;
    if (value.op != Op::read || assignment.reduction || assignment.target->shape.rank > 0) {
      return nullptr;
    }
    const Version version = history_.version_seen(value, *(*value.view())->grid);
    const auto found = std::ranges::find_if(writes_, [&](const Write& write) {
      return write.reduction && write.target.version == version &&
             write.target.placement == assignment.target->placement;
    });
    return found != writes_.end() ? &*found : nullptr;
  }

  TermId term_of(const Node& value, Where where) {
    const auto bits_at = [this](const Access& access) { return read(access); };
    return flattener_.flatten(stage_.formula, value, bits_at, where);
  }

  TermId value_of(const FieldAssignment& assignment, Where where) {
    const Node& value = *assignment.value;
    // An empty reduction reads nothing, so any value of its type will do.
    if (assignment.shape().cells() == 0) return stage_.formula.constant(value.type, {});
    const TermId term = term_of(value, where);
    return assignment.reduction ? term
                                : stage_.formula.encode(term, assignment.target->placement.type);
  }

  /// Takes what this stage has just written from the register that holds it.
  TermId read(Access access) {
    for (std::size_t i = writes_.size(); i-- > 0;) {
      const Write& write = writes_[i];
      if (write.target.version != access.version) continue;
      if (!write.reduction && write.target.placement == access.placement) return write.term;
      if (write.reduction) {
        blocked_by_ = "needs the result of a reduction";
      } else if (may_overlap(write.target, access, box_)) {
        const TermId again =
            recompute(stage_.formula, {write.target, write.term}, access, stage_.shape,
                      [this](const Access& input) { return read_memory(input); });
        if (again != no_term) return again;
        blocked_by_ = "reads neighbouring cells of a field that this kernel writes";
      }
      access.version = write.before;
    }
    return read_memory(access);
  }

  TermId read_memory(const Access& access) {
    const int known_terms = stage_.formula.size();
    const TermId term = stage_.formula.read(access);
    if (term >= known_terms) reads_.push_back(access);
    buffers_.emplace(access.version, access.placement.type);
    return term;
  }

  Version version_before_stage(const Write& write) const {
    return history_.version_at(*write.target.grid, stage_.first_statement);
  }

  bool clashes_in_small_part(const Write& added, const Shape& shape) const {
    const auto clash = [&](const Write& write) {
      const Store store{write.target, write.term};
      return is_small_part(store, shape) &&
             clashes(store, version_before_stage(write), reads_, shape);
    };
    return clash(added) || std::ranges::any_of(writes_, clash);
  }

  bool may_follow(const Write& added, int statement) const {
    if (added.reduction && stage_.reductions.size() == max_reductions) return false;
    return std::ranges::none_of(writes_, [&](const Write& write) {
      if (write.target.grid != added.target.grid) return false;
      // What lies between two writes never reaches memory.
      return write.reduction || added.reduction ||
             history_.last_read(write.target.version) > statement ||
             (write.target.placement != added.target.placement &&
              may_overlap(write.target, added.target, box_));
    });
  }

  void accept(const Write& write) {
    writes_.push_back(write);
    const Grid* grid = write.target.grid;
    const auto output = std::ranges::find(stage_.outputs, grid, &Output::grid);
    if (output != stage_.outputs.end()) {
      output->after = write.target.version;
    } else {
      stage_.outputs.push_back({grid, write.before, write.target.version});
    }
    if (write.reduction) {
      auto same = std::ranges::find_if(stage_.reductions, [&](const Reduction& each) {
        return each.kind == write.reduction && each.value == write.term;
      });
      if (same == stage_.reductions.end()) {
        same = stage_.reductions.insert(same, {*write.reduction, write.term, {}});
      }
      same->targets.push_back(write.target);
      return;
    }
    std::erase_if(stage_.stores, [&](const Store& store) {
      return store.target.grid == grid && store.target.placement == write.target.placement;
    });
    stage_.stores.push_back({write.target, write.term});
  }

  const Context& context_;
  History& history_;
  Flattener flattener_;
  CellChecks checks_;
  Stage stage_;
  int terms_ = 0;  // of the statements that it has accepted
  Box box_;
  std::vector<Write> writes_;
  std::vector<Access> reads_;
  std::set<std::pair<Version, Type>> buffers_;
  const char* blocked_by_ = nullptr;  // set if a read needs what another work-item writes
  // Only a stage of one statement has either of these.
  bool needs_temporary_ = false;
  bool is_too_large_ = false;
};

}  // namespace

Fused fuse(std::span<const Statement> statements, int first, const Context& context,
           History& history) {
  const auto& start = std::get<FieldAssignment>(statements[first].action);
  if (start.target->shape.cells() == 0) return {{}, first};
  Fuser fuser(context, history, first, statements[first].where);
  for (int next = first; next < std::ssize(statements); ++next) {
    const auto* assignment = std::get_if<FieldAssignment>(&statements[next].action);
    if (assignment == nullptr || !fuser.try_add(*assignment, next, statements[next].where)) break;
  }
  const int last = fuser.last_statement();
  return {fuser.finish(), last, fuser.terms()};
}

}  // namespace heddle::detail
