#include "generator/schedule/work_items.hpp"

#include <algorithm>
#include <map>
#include <set>
#include "generator/graph/costs.hpp"

namespace heddle::detail {
namespace {

std::int64_t cells_of(const Sweep& sweep) { return Shape{sweep.rank, sweep.extents}.cells(); }

int widest_access(const Sweep& sweep) {
  int bytes = 1;
  for (const Access* access : sweep.field_accesses()) {
    bytes = std::max(bytes, size_of(access->placement.type));
  }
  return bytes;
}

bool can_align(const Sweep& sweep, int width) {
  return std::ranges::all_of(sweep.field_accesses(), [&](const Access* access) {
    return !access->moves_along(0) || has_aligned_rows(*access, width);
  });
}

/// The greatest distance between two reads of one version that differ only along `axis`.
std::int64_t reach_along(const Sweep& sweep, int axis) {
  std::map<Coordinates, std::vector<std::pair<Access, Interval>>> by_origins;
  std::int64_t reach = 0;
  for (const Sweep::Read& read : sweep.reads) {
    Access column = read.access;
    std::int64_t at = 0;
    for (AxisMap& map : column.placement.axes) {
      if (map.source == axis && map.step == 1) at = std::exchange(map.origin, 0);
    }
    auto& columns = by_origins[column.origins()];
    auto found = std::ranges::find(columns, column, &std::pair<Access, Interval>::first);
    if (found == columns.end()) found = columns.insert(found, {column, {at, at}});
    found->second = hull(found->second, {at, at});
    reach = std::max(reach, found->second.size());
  }
  return reach;
}

/// Whether each field is read at one place a row, inside its grid, as through a view at an offset.
bool only_moves_rows(const Sweep& sweep) {
  std::set<Version> seen;
  return std::ranges::all_of(sweep.reads, [&](const Sweep::Read& read) {
    const Interval reach = read.access.reach(0, sweep.cells);
    return seen.insert(read.access.version).second && reach.begin >= 0 &&
           reach.end <= read.access.grid->shape[0];
  });
}

// A GPU needs many bytes in flight: 16 a load, fewer where so many streams would spill registers.
int gpu_width(const Sweep& sweep) {
  constexpr std::size_t many_streams = 12;
  const int bytes = sweep.writes.size() > many_streams ? 8 : 16;
  int width = std::min(bytes / widest_access(sweep), 8);
  if (sweep.field_accesses().empty()) width = 1;
  // A store beside the vector goes lane by lane, and each lane costs the cache a whole write.
  const auto is_skewed = [&](const Sweep::Write& write) {
    return skew_of(write.target, width) != skew_of(sweep.writes.front().target, width);
  };
  if (std::ranges::count_if(sweep.writes, is_skewed) > 2) width = std::min(width, 2);
  while (width > 1 && (2 * width > sweep.extents[0] || !can_align(sweep, width))) width /= 2;
  return width;
}

/// What a cell's formula asks of a GPU's item.
struct Weight {
  Weight(const Stage& stage, const Sweep& sweep, double margin)
      : live_words(margin * margin * most_live_words(stage.formula, sweep.terms)),
        cost(stage.formula.effort(sweep.terms).cost) {}

  /// Beyond these an item spills, or its code outgrows the cache, and wide loads no longer matter.
  bool allows(int width) const { return width * live_words <= 200 && width * cost <= 2400; }

  double live_words;
  double cost;
};

// A CPU takes a cache line at a time.
int cpu_width(const Sweep& sweep) {
  const std::int64_t lanes = std::min(64 / widest_access(sweep), 16);
  return static_cast<int>(std::min(lanes, power_of_two_at_most(sweep.extents[0])));
}

std::string_view why_narrow(const Sweep& sweep, int width, bool on_gpu) {
  const auto is_scattered = [](const Access* access) {
    return access->moves_along(0) && !is_contiguous(*access);
  };
  if (std::ranges::any_of(sweep.field_accesses(), is_scattered)) {
    return "Not vectorised: a strided view, an interleaved component or a block's arithmetic takes "
           "cells one by one.";
  }
  if (width > 1) return {};
  return on_gpu && !can_align(sweep, 2)
             ? "Not vectorised: the rows are not aligned; try Layout::aligned()."
             : "Not vectorised: the rows are too short, or the cells too large.";
}

/// The largest power of two up to `limit` that leaves few items idle at the end of a row.
std::int64_t fitting_group(std::int64_t items, std::int64_t limit, std::int64_t smallest) {
  std::int64_t size = power_of_two_at_most(std::min(2 * items - 1, limit));
  while (size > smallest && 8 * (round_up(items, size) - items) > items) size /= 2;
  return size;
}

void shape_gpu_groups(const Stage& stage, const Sweep& sweep, const Target& target,
                      Schedule& schedule) {
  constexpr std::int64_t wavefront = 32;
  // A group that reduces holds its place until its last item ends.
  const std::int64_t most = stage.reductions.empty() || sweep.rank == 1 ? 256 : 128;
  std::int64_t left = std::min(target.max_chosen_group(), most);
  for (int axis = 0; axis < std::min(sweep.rank, 3); ++axis) {
    // The third and fourth axes share one dimension of the launch.
    if (axis == schedule.march_axis || (axis == 2 && sweep.rank == 4)) continue;
    // Rows that share a group share their neighbours' cache lines.
    const bool stacks_rows = axis == 0 && schedule.march_axis > 1 && sweep.extents[1] >= 8;
    const std::int64_t limit =
        std::min({left, target.max_group_extents[axis], stacks_rows ? wavefront : left});
    const std::int64_t items = ceil_div(sweep.extents[axis], axis == 0 ? schedule.width : 1);
    schedule.group[axis] = fitting_group(items, limit, axis == 0 ? wavefront : 1);
    left /= schedule.group[axis];
  }
}

void pin_gpu_groups(const Stage& stage, const Sweep& sweep, const Options& options,
                    Schedule& schedule) {
  if (options.group == std::array<int, 2>{}) return;
  schedule.group = {1, 1, 1, 1};
  for (int axis = 0; axis < std::min(sweep.rank, 2); ++axis) {
    if (axis == schedule.march_axis) continue;
    const std::int64_t size = std::max(options.group[axis], 1);
    // A reduction's tree halves the group.
    schedule.group[axis] = stage.reductions.empty() ? size : power_of_two_at_most(size);
  }
}

/// A division or a root has a branch for extreme operands. No load moves past that, so a march
/// would wait for each plane, with fewer items to hide it.
bool branches(const Stage& stage, const Sweep& sweep) {
  return std::ranges::any_of(stage.formula.with_data(sweep.terms),
                             [&](TermId id) { return has_branch(stage.formula[id].op); });
}

void schedule_gpu(const Stage& stage, const Sweep& sweep, const Context& context,
                  Schedule& schedule) {
  constexpr std::int64_t items_per_unit = 2048, max_march = 64;
  const int last = sweep.rank - 1;
  if (stage.owns_rows) {
    schedule.owns_rows = true;
    schedule.group[0] = ceil_div(sweep.extents[0], schedule.width);
    return;
  }
  const bool takes_whole_vectors = context.options.vector_width > 1 && only_moves_rows(sweep);
  if (context.options.unaligned || takes_whole_vectors || !can_align(sweep, schedule.width)) {
    schedule.prefers_unaligned = true;
    if (schedule.width > 1) schedule.edges = Schedule::Edges::own_branch;
  }
  // How many vectors an item can take while the device still has two rounds of items.
  const std::int64_t spare = power_of_two_at_most(
      cells_of(sweep) / schedule.width / (2 * items_per_unit * context.target.compute_units));
  const Options& options = context.options;
  // The planes that a march loads before its first step should be few beside the rest.
  const std::int64_t wanted = std::min(spare, std::min(8 * reach_along(sweep, last), max_march));
  const std::int64_t march = options.march > 0                             ? options.march
                             : schedule.is_heavy || branches(stage, sweep) ? 1
                                                                           : wanted;
  if (last > 0 && march > 1 && sweep.extents[last] > 2) {
    schedule.march_axis = last;
    schedule.span[last] = std::min(march, sweep.extents[last]);
  }
  shape_gpu_groups(stage, sweep, context.target, schedule);
  if (!stage.finishes_reductions) pin_gpu_groups(stage, sweep, options, schedule);

  if (stage.finishes_reductions) {
    schedule.span[0] = ceil_div(sweep.extents[0], schedule.block(0));
  } else if (!stage.reductions.empty() && schedule.march_axis < 0) {
    // Fewer groups leave fewer trees to climb and fewer partial results.
    // With many terms an item, the last round of a field leaves much of the device idle.
    const std::int64_t max_terms = sweep.rank == 1 ? 64 : 8;
    std::int64_t terms = std::min(2 * spare, max_terms);
    for (int axis = 0; axis <= last; ++axis) {
      schedule.span[axis] = std::min(terms, schedule.groups(sweep, axis));
      terms /= schedule.span[axis];
    }
  }
}

void schedule_cpu(const Stage& stage, const Sweep& sweep, const Context& context,
                  Schedule& schedule) {
  // Less is not worth waking a core for. More would cost a sum its accuracy.
  constexpr std::int64_t min_cells = 4096, max_vectors = 8192;
  constexpr std::int64_t cache_bytes = std::int64_t{128} << 10;
  schedule.prefers_unaligned = true;
  schedule.edges = Schedule::Edges::own_loops;
  const std::int64_t share = cells_of(sweep) / (std::int64_t{8} * context.target.compute_units);
  std::int64_t left = std::max(share, min_cells) / schedule.width;
  if (!stage.reductions.empty()) left = std::min(left, max_vectors);
  if (stage.finishes_reductions) left = sweep.extents[0];

  for (int axis = 0; axis < sweep.rank; ++axis) {
    const std::int64_t steps = ceil_div(sweep.extents[axis], axis == 0 ? schedule.width : 1);
    std::int64_t limit = left;
    // A tile of few rows keeps the planes that it reads again in the cache.
    if (axis == 1 && sweep.rank > 2 && reach_along(sweep, 2) > 0) {
      limit = std::min(limit, cache_bytes / (sweep.extents[0] * widest_access(sweep)));
    }
    if (axis > 0 && axis == sweep.rank - 1 && context.options.march > 0 &&
        stage.reductions.empty()) {
      limit = context.options.march;
    }
    const std::int64_t pieces = ceil_div(steps, std::max<std::int64_t>(limit, 1));
    schedule.span[axis] = ceil_div(steps, pieces);
    left /= schedule.span[axis];
  }
}

/// A second body takes time to build, so it must save many choices in most of the rows.
bool gains_from_inner_rows(const Stage& stage, const Sweep& sweep) {
  constexpr int many_choices = 12;
  constexpr std::int64_t many_cells = 1 << 18;
  if (stage.owns_rows || cells_of(sweep) < many_cells ||
      10 * cells_in(sweep.inner_rows()) < 9 * cells_of(sweep)) {
    return false;
  }
  std::vector<bool> follows_rows(stage.formula.size());
  int choices = 0;
  for (const TermId id : sweep.terms) {
    const Term& term = stage.formula[id];
    if (term.op == Op::select) {
      choices += follows_rows[term.operands[0]] ? 1 : 0;
    } else {
      follows_rows[id] =
          (term.op == Op::coordinate && term.bits > 0) ||
          std::ranges::any_of(term.operands, [&](TermId each) { return follows_rows[each]; });
    }
  }
  return choices >= many_choices && 8 * choices >= stage.formula.effort(sweep.terms).cost;
}

/// One work-item takes all the cells.
ScheduledSweep schedule_pipeline(const Stage& stage, int width) {
  constexpr std::int64_t usual_width = 4;  // each lane is another copy of the arithmetic
  if (width == 0)
    width = static_cast<int>(std::min(power_of_two_at_most(stage.shape[0]), usual_width));
  Sweep sweep = sweep_of(stage, width);
  Schedule schedule{
      .width = width, .prefers_unaligned = true, .span = sweep.extents, .is_pipelined = true};
  schedule.span[0] = ceil_div(sweep.extents[0], width);
  return {std::move(sweep), schedule};
}

}  // namespace

ScheduledSweep schedule_stage(const Stage& stage, const Context& context) {
  const bool on_gpu = context.target.architecture != Architecture::cpu;
  Schedule schedule;
  Sweep sweep = sweep_of(stage, 1);
  if (stage.shape.rank == 0 || stage.shape.cells() == 0) return {std::move(sweep), schedule};
  if (context.target.is_pipelined()) return schedule_pipeline(stage, context.options.vector_width);

  schedule.width = stage.finishes_reductions ? 0 : context.options.vector_width;
  if (schedule.width == 0) {
    schedule.width = on_gpu ? gpu_width(sweep) : cpu_width(sweep);
    if (on_gpu) {
      const Weight weight(stage, sweep, context.target.register_margin);
      while (schedule.width > 1 && !weight.allows(schedule.width)) schedule.width /= 2;
      schedule.is_heavy = !weight.allows(4) && schedule.width == 1;
    }
  }
  while (stage.owns_rows && stage.shape[0] > max_row_items * schedule.width) schedule.width *= 2;
  sweep = sweep_of(stage, schedule.width);
  if (context.options.vector_width == 0 && !stage.finishes_reductions) {
    schedule.why_narrow = schedule.is_heavy
                              ? "Not vectorised: one cell's formula fills an item's registers."
                              : why_narrow(sweep, schedule.width, on_gpu);
  }
  (on_gpu ? schedule_gpu : schedule_cpu)(stage, sweep, context, schedule);
  schedule.has_inner_rows = gains_from_inner_rows(stage, sweep);
  return {std::move(sweep), schedule};
}

}  // namespace heddle::detail
