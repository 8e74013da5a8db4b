#include "runtime/distributed/segments.hpp"

#include <set>

#include "runtime/distributed/footprint.hpp"
#include "runtime/distributed/rewriter.hpp"

namespace heddle::detail {
namespace {

class Cutter {
 public:
  explicit Cutter(std::span<const Statement> statements) : statements_(statements) {
    std::set<const Grid*> reduced;
    bool follows_loner = true;
    for (std::size_t now = 0; now < statements.size(); ++now) {
      const auto& action = statements[now].action;
      const Inventory used = inventory_of_program(statements.subspan(now, 1));
      const bool is_loner =
          std::holds_alternative<ItemKernel>(action) || std::holds_alternative<Call>(action);
      const auto is_reduced = [&](const auto& entry) { return reduced.contains(entry.grid.get()); };
      if (std::exchange(follows_loner, is_loner) || is_loner ||
          std::ranges::any_of(used.grids, is_reduced) || reads_news(statements[now])) {
        starts_.insert(now);
        reduced.clear();
      }
      for (const auto& entry : used.grids) {
        if (entry.written) writes_[entry.grid.get()].insert(now);
      }
      const auto* assignment = std::get_if<FieldAssignment>(&action);
      if (assignment != nullptr && assignment->reduction) {
        reduced.insert(assignment->target->grid.get());
      }
    }
    while (cut_at_old_reads()) {
    }
  }

  std::vector<Segment> segments() {
    Segment rewritten;
    for (std::size_t now = 0; now < statements_.size(); ++now) rewritten.push_back(rewrite(now));
    std::vector<Segment> segments;
    for (std::size_t now = 0; now < statements_.size(); ++now) {
      if (copying_.contains(now)) segments.push_back(std::move(copying_[now]));
      if (starts_.contains(now)) segments.emplace_back();
      segments.back().push_back(std::move(rewritten[now]));
    }
    return segments;
  }

 private:
  std::size_t start_of(std::size_t now) const { return *std::prev(starts_.upper_bound(now)); }

  bool is_written(const Grid& grid, std::size_t from, std::size_t before) {
    const std::set<std::size_t>& times = writes_[&grid];
    const auto next = times.lower_bound(from);
    return next != times.end() && *next < before;
  }

  /// Whether it needs cells that another rank has computed in the present segment.
  bool reads_news(const Statement& statement) {
    const std::size_t start = *starts_.rbegin();
    bool does = false;
    for (const Reading& reading : Footprint(statement).readings) {
      const Grid& grid = *reading.view.grid;
      does = does ||
             (reading.distance != Reading::Distance::own && is_written(grid, start, reading.time));
      grid.for_each_boundary_value([&](const View& values) {
        does = does || (values.shape.rank > 0 && is_written(*values.grid, start, reading.time));
      });
    }
    return does;
  }

  /// Whether what the read saw is gone when the segment starts.
  bool is_old(const Node& read, std::size_t start) {
    if (read.op != Op::read) return false;
    const Grid& grid = *(*read.view())->grid;
    bool old = is_written(grid, read.bits, start);
    grid.for_each_boundary_value(
        [&](const View& values) { old = old || is_written(*values.grid, read.bits, start); });
    return old;
  }

  /// Copies are made between segments. Returns whether it has cut, which may age other reads.
  bool cut_at_old_reads() {
    const std::size_t known = starts_.size();
    for (std::size_t now = 0; now < statements_.size(); ++now) {
      for_each_leaf(statements_[now], [&](const Node& leaf, const Coordinates& /*offsets*/) {
        if (is_old(leaf, start_of(now))) starts_.insert(leaf.bits);
      });
    }
    return starts_.size() > known;
  }

  ViewRef copy_of(View view, std::size_t time, bool with_rules) {
    GridRef& copy = copies_[{view.grid.get(), time, with_rules}];
    if (!copy) {
      const ViewRef whole = whole_view(view.grid, Type::u8);
      copy = make_field_like(whole)->grid;
      for (auto& rules : copy->boundary) {
        for (BoundaryRule& rule : rules) {
          if (!with_rules) rule = {};
          if (rule.value) rule.value = copy_of(*rule.value, time, false);
        }
      }
      add_copy(whole, whole_view(copy, Type::u8), 0, copying_[time]);
    }
    view.grid = copy;
    return std::make_shared<const View>(std::move(view));
  }

  Statement rewrite(std::size_t now) {
    const std::size_t start = start_of(now);
    const auto retime = [&](const Node& leaf, const Coordinates& offsets) {
      NodeRef node(&leaf);
      if (leaf.op == Op::read) {
        const ViewRef& view = *leaf.view();
        node = leaf_like(leaf, std::max(leaf.bits, std::uint64_t{start}) - start,
                         is_old(leaf, start) ? copy_of(*view, leaf.bits, true) : view);
      }
      if (offsets == Coordinates{}) return node;
      auto shift = new_node(Op::shift, leaf.type);
      shift->payload = offsets;
      add_operand(*shift, std::move(node));
      return share(std::move(shift));
    };
    return Rewriter(retime).rewrite(statements_[now]);
  }

  std::span<const Statement> statements_;
  std::set<std::size_t> starts_;
  std::map<const Grid*, std::set<std::size_t>> writes_;
  std::map<std::tuple<const Grid*, std::size_t, bool>, GridRef> copies_;
  std::map<std::size_t, Segment> copying_;  // by the statement that it comes before
};

}  // namespace

std::vector<Segment> cut_into_segments(std::span<const Statement> statements) {
  return Cutter(statements).segments();
}

}  // namespace heddle::detail
