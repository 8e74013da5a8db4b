// Decides whether a Program is made of bounded stencils over one domain.
#include <algorithm>

#include "elements/fail.hpp"
#include "generator/graph/cell_checks.hpp"
#include "generator/graph/flatten.hpp"
#include "generator/transform/cascade.hpp"

namespace heddle::detail {
namespace {

/// A halo of more than this for each step leaves little of any tile.
constexpr std::int64_t max_reach = 16;
/// Beyond these a step is bound by its arithmetic, and rating tiles would take long.
constexpr std::size_t max_statements = 1024;
constexpr int max_terms = 20000;

bool keeps_its_axes(const Access& access, int rank) {
  for (int axis = 0; axis < rank; ++axis) {
    const AxisMap& map = access.placement.axes[axis];
    if (map.source != axis || map.step != 1) return false;
  }
  return access.grid->shape.rank == rank;
}

}  // namespace

Stencils::Stencils(std::span<const Statement> statements, const Inventory& inventory,
                   const Context& context)
    : inventory_(inventory),
      history_(statements, inventory, false),
      end_(statements.size()),
      loads_constants_(context.target.architecture == Architecture::gpu) {
  obstacle_ = find_obstacle(statements, context);
}

std::string Stencils::check_target(const View& target) {
  const Grid& grid = *target.grid;
  if (grid.shape.rank == 0) return "";
  if (grid.shape.rank > 3) return describe(grid) + " has four axes";
  if (grid.shape.cells() == 0) return describe(grid) + " has no cells";
  if (grid.layout.is_blocked()) return describe(grid) + " is blocked";
  if (grid.cell_bytes != size_of(target.placement.type)) {
    return "the components of " + describe(grid) + " are interleaved";
  }
  if (target.shape.rank != grid.shape.rank ||
      !keeps_its_axes(access_to(target, 0), grid.shape.rank)) {
    return "it assigns a slice or a strided view of " + describe(grid);
  }
  if (domain_.rank != 0 && domain_.rank != grid.shape.rank) {
    return "it writes fields with different numbers of axes";
  }
  domain_.rank = grid.shape.rank;
  for (int axis = 0; axis < domain_.rank; ++axis) {
    domain_.extents[axis] = std::max(domain_[axis], grid.shape[axis]);
  }
  return "";
}

/// Where most of the axis is inside `cells`, keeps to them; where a little at one end is, avoids
/// them.
void Stencils::narrow_interior(int axis, Interval cells) {
  Interval& interior = interior_[axis];
  const std::int64_t extent = domain_[axis];
  if (2 * cells.size() > extent) {
    interior = {std::max(interior.begin, cells.begin), std::min(interior.end, cells.end)};
  } else if (4 * cells.end <= extent) {
    interior.begin = std::max(interior.begin, cells.end);
  } else if (4 * cells.begin >= 3 * extent) {
    interior.end = std::min(interior.end, cells.begin);
  }
}

std::string Stencils::check_read(const Access& read, const Update& update) {
  const Grid& grid = *read.grid;
  const bool evolves = is_written(grid) && grid.shape.rank > 0;
  if (evolves && !keeps_its_axes(read, domain_.rank)) {
    return "it reads a slice, a broadcast or a strided view of " + describe(grid);
  }
  if (evolves && grid.cell_bytes != size_of(read.placement.type)) {
    return "the components of " + describe(grid) + " are interleaved";
  }
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    const AxisMap& map = read.placement.axes[axis];
    if (map.source < 0) continue;
    const std::int64_t extent = grid.shape[axis];
    const Interval reach = read.reach(axis, box_of(update.shape));
    const bool crosses = reach.begin < 0 || reach.end > extent;
    const std::int64_t offset = map.origin - update.target.placement.axes[map.source].origin;
    if (map.step == 1) narrow_interior(map.source, {-offset, extent - offset});
    if (!evolves) {
      if (crosses && map.step * domain_[map.source] > 4 * extent) {
        return "it reads beyond " + describe(grid) + ", which is much smaller than what it writes";
      }
    } else if (std::abs(offset) > std::min(max_reach, extent)) {
      return fmt::format("it reads {} at a distance of {}, and the limit is {}", describe(grid),
                         std::abs(offset), std::min(max_reach, extent));
    } else if (reach.end > 2 * extent && read.folds[axis][1] == Fold::mirror) {
      return "a read of " + describe(grid) + " is reflected more than once";
    } else if (crosses && read.folds[axis][0] == Fold::wrap) {
      if (extent != domain_[axis])
        return describe(grid) + " is periodic, and not the largest field";
      wraps_[axis] = true;
    }
  }
  return "";
}

std::string Stencils::find_obstacle(std::span<const Statement> statements, const Context& context) {
  if (context.target.architecture > Architecture::cpu)
    return "the device is neither a GPU nor a CPU";
  if (context.options.checked) return "it is checked";
  if (statements.size() > max_statements) return "it has too many statements";
  for (const Statement& statement : statements) {
    if (std::holds_alternative<ItemKernel>(statement.action)) {
      return located("it has a kernel written for one work-item", statement.where);
    }
    if (std::holds_alternative<Call>(statement.action)) {
      return located("it runs another Program", statement.where);
    }
    const auto* assignment = std::get_if<FieldAssignment>(&statement.action);
    if (assignment != nullptr && assignment->reduction) {
      return located("a reduction needs every cell of its step", statement.where);
    }
    std::string obstacle;
    if (assignment != nullptr) {
      obstacle = check_target(*assignment->target);
    } else {
      const GridRef& grid = std::get<Exchange>(statement.action).a;
      const auto bytes =
          static_cast<int>(std::min<std::int64_t>(grid->cell_bytes & -grid->cell_bytes, 8));
      obstacle = check_target(*whole_view(grid, integer_type(bytes, false)));
    }
    if (!obstacle.empty()) return located(obstacle, statement.where);
  }
  if (domain_.rank == 0) return "it writes no field";
  if (std::ssize(inventory_.grids) > context.max_buffers() / 2) return "it has too many fields";

  interior_ = box_of(domain_);
  Flattener flattener(context, history_);
  CellChecks checks(context);
  for (std::size_t time = 0; time < statements.size(); ++time) {
    const auto* assignment = std::get_if<FieldAssignment>(&statements[time].action);
    if (assignment == nullptr || assignment->target->shape.cells() == 0) continue;
    const View& target = *assignment->target;
    const auto bits_at = [this](const Access& access) { return formula_.read(access); };
    const auto term_of = [&](const Node& node) {
      return flattener.flatten(formula_, node, bits_at, statements[time].where);
    };
    const TermId value = term_of(*assignment->value);
    if (formula_.size() > max_terms) return "it has too many operations";
    Update update{access_to(target, history_.version_at(*target.grid, time + 1)),
                  history_.version_at(*target.grid, time), target.shape,
                  formula_.encode(value, target.placement.type)};
    update.checks = checks.of(*assignment, statements[time].where, formula_, term_of);
    std::vector<TermId> roots{update.bits};
    for (const CellCheck& check : update.checks) roots.push_back(check.fails);
    update.terms = formula_.needed_by(roots);
    for (int axis = 0; axis < target.shape.rank; ++axis) {
      narrow_interior(axis, update.target.reach(axis, box_of(target.shape)));
    }
    for (const TermId term : update.terms) {
      if (formula_[term].op != Op::read) continue;
      const std::string obstacle = check_read(formula_.access(term), update);
      if (!obstacle.empty()) return located(obstacle, statements[time].where);
    }
    updates_.push_back(std::move(update));
  }
  return "";
}

}  // namespace heddle::detail
