#include "generator/schedule/fuse.hpp"

#include <algorithm>
#include <set>

#include "elements/fail.hpp"
#include "generator/graph/graph_writer.hpp"
#include "generator/schedule/hazards.hpp"
#include "generator/schedule/recompute.hpp"
#include "generator/schedule/spill.hpp"

namespace heddle::detail {
namespace {

/// Each takes local memory and registers.
constexpr std::size_t max_reductions = 8;
/// Compilers take more than linear time over a kernel, and gain nothing from one so long.
constexpr int max_fused_terms = 20000;
constexpr int min_crowded_terms = 600;
/// Each is compared with all before it.
constexpr std::size_t max_fused_nodes = 512;

bool is_same_place(Where a, Where b) {
  return a.line() == b.line() && a.column() == b.column() &&
         std::string_view(a.file_name()) == b.file_name();
}

class Fuser {
 public:
  Fuser(StepGraph& graph, TermCopier& terms, int first, const Context& context)
      : context_(context), graph_(graph), terms_(terms) {
    terms_.restart();
    stage_.first_node = stage_.last_node = first;
    stage_.where = graph[first].where;
  }

  /// It takes the first node in any case. After a refusal, nothing more may be added.
  bool try_add(int time) {
    const GraphNode& node = graph_[time];
    const Shape shape = node.shape.rank > 0 ? node.shape : stage_.shape;
    const auto refuses = [&](const char* reason) {
      if (reason == nullptr || writes_.empty()) return false;
      stage_.why_it_ends =
          located(fmt::format("Not fused with the next statement, which {}", reason), node.where) +
          '.';
      return true;
    };
    if (refuses(obstacle_to(node, shape))) return false;
    box_ = box_of(shape);
    const int known_terms = stage_.formula.size();
    const Write write = write_of(node, time);
    buffers_.emplace(write.target.version, write.target.placement.type);
    if (refuses(obstacle_to(write, shape, time))) return false;
    if (refuses(only_crowds(write, known_terms) ? "is long, and shares little work with this one"
                                                : nullptr))
      return false;
    needs_temporary_ = clashes_in_small_part(write, shape);
    is_too_large_ = has_too_many_buffers();
    stage_.shape = shape;
    stage_.last_node = time;
    accepted_terms_ = stage_.formula.size();
    for (const CellCheck& check : node.checks)
      stage_.checks.push_back(check.with_terms([&](TermId id) { return terms_[id]; }));
    accept(write);
    return true;
  }

  int accepted_terms() const { return accepted_terms_; }

  void finish(std::vector<Stage>& stages) {
    drop_unseen_stores();
    if (stage_.outputs.empty()) return;
    for (const Output& output : stage_.outputs) {
      for (Store& store : stage_.stores) {
        if (store.target.grid == output.grid) store.target.version = output.after;
      }
    }
    if (is_too_large_) {
      // The value and each check may read different buffers.
      const int share = (context_.max_buffers() - 2) / static_cast<int>(1 + stage_.checks.size());
      spill_to_fit(stage_, stage_.checks.empty() ? share : std::max(share, 3), graph_, stages);
    }
    if (needs_temporary_) {
      Store& store = stage_.stores.front();
      store.bits = stage_.formula.read(
          spill(stage_, store.bits, store.target.placement.type, graph_, stages));
    }
    stages.push_back(std::move(stage_));
  }

 private:
  struct Write {
    Access target;
    Version before = no_version;
    TermId term = no_term;
    std::optional<ReductionKind> reduction;
  };

  const char* obstacle_to(const GraphNode& node, const Shape& shape) const {
    if (shape.cells() == 0 || (stage_.shape.rank > 0 && shape != stage_.shape))
      return "has another shape";
    if (needs_temporary_ || is_too_large_) return "follows one that needs a temporary";
    if (context_.options.checked && !is_same_place(node.where, stage_.where))
      return "is checked on its own";
    return writes_.size() == max_fused_nodes ? "would make the kernel too large" : nullptr;
  }

  /// Once its terms are in the formula.
  const char* obstacle_to(const Write& write, const Shape& shape, int time) const {
    if (blocked_by_ != nullptr) return blocked_by_;
    if (clashes_in_small_part(write, shape)) return "reads cells that it overwrites";
    if (!may_follow(write, time))
      return "writes the same field in another way, or is one reduction too many";
    const bool is_too_large = has_too_many_buffers() || stage_.formula.size() > max_fused_terms;
    return is_too_large ? "would make the kernel too large" : nullptr;
  }

  /// A kernel that is bound by its arithmetic gains nothing from more of it, and runs short of
  /// registers.
  bool only_crowds(const Write& write, int known_terms) const {
    const Formula& formula = stage_.formula;
    if (known_terms < min_crowded_terms || formula.size() - known_terms < min_crowded_terms / 8)
      return false;
    const std::vector<TermId> own = formula.with_data(formula.needed_by({&write.term, 1}));
    const auto is_shared = [&](TermId term) {
      return term < known_terms && formula[term].op != Op::read;
    };
    return 8 * std::ranges::count_if(own, is_shared) < std::ssize(own);
  }

  bool has_too_many_buffers() const { return std::ssize(buffers_) > context_.max_buffers(); }

  Write write_of(const GraphNode& node, int time) {
    const Version before = graph_.version_at(*node.target().grid, time);
    if (const Write* original = reduction_copied_by(node))
      return {node.target(), before, original->term, original->reduction};
    terms_.copy(graph_.formula(), node.roots(), [&](TermId id, const Term& term) {
      return term.op == Op::read ? read(graph_.edge(id)) : stage_.formula.add(term);
    });
    const bool reduces = node.kind == GraphNode::Kind::reduce;
    return {node.target(), before, terms_[node.value],
            reduces ? std::optional(node.reduction) : std::nullopt};
  }

  void drop_unseen_stores() {
    std::erase_if(stage_.outputs, [&](const Output& output) {
      const auto is_own = [&](const Store& store) { return store.target.grid == output.grid; };
      const int last = stage_.last_node;
      return std::max(graph_.last_read(output.before), graph_.last_read(output.after)) <= last &&
             graph_.is_unseen_from(*output.grid, last + 1) &&
             std::erase_if(stage_.stores, is_own) > 0;
    });
  }

  /// `total = sum(u)` is a reduction and then a copy, which need not wait for it.
  const Write* reduction_copied_by(const GraphNode& node) const {
    if (!node.only_copies || node.shape.rank > 0) return nullptr;
    const auto found = std::ranges::find_if(writes_, [&](const Write& write) {
      return write.reduction && write.target.version == graph_.edge(node.reads[0]).version &&
             write.target.placement == node.target().placement;
    });
    return found != writes_.end() ? &*found : nullptr;
  }

  /// Takes what this stage has just written from the register that holds it.
  TermId read(Access access) {
    for (std::size_t i = writes_.size(); i-- > 0;) {
      const Write& write = writes_[i];
      if (write.target.version != access.version) continue;
      if (!write.reduction && !access.is_gathered() && write.target.placement == access.placement)
        return write.term;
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

  bool clashes_in_small_part(const Write& added, const Shape& shape) const {
    const auto clash = [&](const Write& write) {
      const Store store{write.target, write.term};
      const Version before = graph_.version_at(*write.target.grid, stage_.first_node);
      return is_small_part(store, shape) && clashes(store, before, reads_, shape);
    };
    return clash(added) || std::ranges::any_of(writes_, clash);
  }

  bool may_follow(const Write& added, int time) const {
    if (added.reduction && stage_.reductions.size() == max_reductions) return false;
    return std::ranges::none_of(writes_, [&](const Write& write) {
      if (write.target.grid != added.target.grid) return false;
      // What lies between two writes never reaches memory.
      return write.reduction || added.reduction || graph_.last_read(write.target.version) > time ||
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
  StepGraph& graph_;
  TermCopier& terms_;
  Stage stage_;
  int accepted_terms_ = 0;
  Box box_;
  std::vector<Write> writes_;
  std::vector<Access> reads_;
  std::set<std::pair<Version, Type>> buffers_;
  const char* blocked_by_ = nullptr;  // set if a read needs what another work-item writes
  // Only a stage of one node has either of these.
  bool needs_temporary_ = false;
  bool is_too_large_ = false;
};

}  // namespace

StepSchedule fuse(StepGraph graph, const Context& context) {
  std::vector<Stage> stages;
  TermCopier terms;
  std::size_t all_terms = 0;
  for (int time = 0; time < graph.size();) {
    if (!graph[time].is_over_cells()) {
      ++time;
      continue;
    }
    Fuser fuser(graph, terms, time, context);
    fuser.try_add(time++);
    while (time < graph.size() && graph[time].is_over_cells() && !graph[time].starts_kernel &&
           fuser.try_add(time)) {
      ++time;
    }
    all_terms += static_cast<std::size_t>(fuser.accepted_terms());
    if (all_terms > max_nodes) refuse_repeated_work(graph[time - 1].where);
    fuser.finish(stages);
  }
  return {std::move(graph), std::move(stages)};
}

}  // namespace heddle::detail
