#include "runtime/algorithms/cell_reader.hpp"

#include <algorithm>
#include <heddle/runtime/for_each.hpp>
#include <unordered_map>
#include <unordered_set>

#include "elements/fail.hpp"
#include "elements/kernel_recorder.hpp"
#include "elements/recorder.hpp"
#include "elements/subscripts.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail::algorithms {
namespace {

/// A kernel repeats the expression for each cell of an unrolled loop.
constexpr std::size_t max_repeated_nodes = 32;

bool is_current(const Node& read) {
  const ViewRef& view = *read.view();
  if (!is_recording_program()) return view->grid->changed_at.load() <= read.bits;
  const NodeRef now = read_node(view);
  return read.origin == now->origin && read.bits == now->bits;
}

bool can_read_directly(const Node& root, const View& target, CellReader::Writes writes,
                       bool is_used_once = false) {
  std::unordered_set<const Node*> seen;
  bool can = true;
  const auto visit = [&](const Node& node) {
    seen.insert(&node);
    // Subscripts know nothing of boundary rules.
    if (node.op == Op::shift) can = false;
    if (!is_used_once && (node.op == Op::load || seen.size() > max_repeated_nodes)) can = false;
    if (node.op == Op::load && node.view() != nullptr && (*node.view())->grid == target.grid)
      can = false;
    if (node.op != Op::read) return;
    const View& view = **node.view();
    const bool read_first =
        writes == CellReader::Writes::same_cell && view.placement == target.placement;
    if (!is_current(node) || !view.lies_inside_grid() || view.grid->holds_any_wall() ||
        (may_overlap(view, target) && !read_first)) {
      can = false;
    }
  };
  visit_operands_first(
      root, [&](const Node& node) { return !can || seen.contains(&node); }, visit);
  return can;
}

/// The lowest and highest coordinate that a view reaches on one axis of its grid.
std::pair<std::int64_t, std::int64_t> reach(const View& view, int axis) {
  const AxisMap& map = view.placement.axes[axis];
  const std::int64_t span = map.source < 0 ? 0 : map.step * (view.shape[map.source] - 1);
  return std::minmax({map.origin, map.origin + span});
}

}  // namespace

CellReader::CellReader(const NodeRef& values, const View& target, Writes writes, Where where,
                       const NodeRef& wanted)
    : values_(values) {
  check_origin(*values, where);
  if (!reads_directly(values, target, writes)) {
    const Type type = values->type;
    if (wanted) values_ = make_op(Op::select, type, wanted, values, make_constant(type, {}));
    const Shape shape = values_->shaped != nullptr ? values_->shaped->shape : Shape{};
    const ViewRef copy = workspace({Inside{}, storage_of(*target.grid).device}, type, shape.used());
    assign(copy, values_, where);
    values_ = make_read(copy);
  }
}

CellReader CellReader::for_one_use(const NodeRef& values, const View& target, Where where) {
  check_origin(*values, where);
  return can_read_directly(*values, target, Writes::any_cell, true)
             ? CellReader(values)
             : CellReader(values, target, Writes::any_cell, where);
}

bool CellReader::reads_directly(const NodeRef& values, const View& target, Writes writes) {
  return values->shaped == nullptr ? !has_subscripted_read(*values)
                                   : can_read_directly(*values, target, writes);
}

Value CellReader::at(const Values& cell) const {
  // Null for a node that stays as it is.
  std::unordered_map<const Node*, NodeRef> rebuilt;
  const auto result = [&](const NodeRef& node) {
    const NodeRef& other = rebuilt.at(node.get());
    return other ? other : node;
  };
  const auto load = [&](const Node& read) {
    std::vector<NodeRef> subscripts = subscripts_of(read);
    std::ranges::transform(subscripts, subscripts.begin(), result);
    const auto from = [&](const auto& memory) {
      return read.is_sound() ? record_sound_load(memory, subscripts)
                             : record_load(memory, subscripts);
    };
    return read.view() != nullptr ? from(*read.view()) : from(std::get<ScratchRef>(read.payload));
  };
  const auto rebuild = [&](const Node& node) -> NodeRef {
    if (is_subscripted_read(node)) return load(node);
    if (node.op == Op::read && node.shaped != nullptr)
      return Memory(*node.view()).load(cell).node();
    if (node.op == Op::coordinate) return cell[node.bits].as(Type::i64).node();
    const auto stays = [&](const NodeRef& operand) { return !rebuilt.at(operand.get()); };
    if (is_subscript_list(node) || std::ranges::all_of(node.operands, stays)) return {};
    auto copy = new_node(node.op, node.type, node.bits);
    copy->payload = node.payload;
    for (const NodeRef& operand : node.operands) add_operand(*copy, result(operand));
    return share(std::move(copy));
  };
  visit_operands_first(
      *values_, [&](const Node& node) { return rebuilt.contains(&node); },
      [&](const Node& node) { rebuilt.emplace(&node, rebuild(node)); });
  return result(values_);
}

const Shape& shape_of(const NodeRef& values, const char* what, Where where) {
  require_outside_kernel(what, where);
  if (values->shaped == nullptr) fail(where, "{} needs an expression with a field in it", what);
  return values->shaped->shape;
}

const View& writable(const ViewRef& result, Where where) {
  const View& target = live(result, where);
  check_one_cell_each(target, where);
  return target;
}

void require_outside_kernel(const char* what, Where where) {
  if (current_scope() != 0) {
    fail(where, "{} works on whole fields, so it cannot stand inside a for_each", what);
  }
}

bool may_overlap(const View& a, const View& b) {
  if (a.grid != b.grid || a.shape.cells() == 0 || b.shape.cells() == 0) return false;
  const auto ends_before = [](const Placement& first, const Placement& second) {
    return first.byte_offset + size_of(first.type) <= second.byte_offset;
  };
  if (ends_before(a.placement, b.placement) || ends_before(b.placement, a.placement)) return false;
  for (int axis = 0; axis < a.grid->shape.rank; ++axis) {
    const auto [a_low, a_high] = reach(a, axis);
    const auto [b_low, b_high] = reach(b, axis);
    if (a_high < b_low || b_high < a_low) return false;
    const std::int64_t step = a.placement.axes[axis].step;
    if (step > 1 && step == b.placement.axes[axis].step && (a_low - b_low) % step != 0)
      return false;
  }
  return true;
}

ViewRef workspace(const Device& device, Type type, Integers extents) {
  return make_workspace(device, {type, size_of(type)}, extents);
}

ViewRef evaluated(const NodeRef& values, Where where) {
  ViewRef copy = workspace(device_of(values, where), values->type, values->shaped->shape.used());
  assign(copy, values, where);
  return copy;
}

Values cell_at(const Value& place, Integers extents) {
  Values cell;
  Value rest = place;
  for (const std::int64_t extent : extents.first(extents.size() - 1)) {
    cell.push_back(rest % extent);
    rest = rest / extent;
  }
  cell.push_back(rest);
  return cell;
}

void for_each_cell(const Shape& shape, Callback<void(const Values&)> body, Where where) {
  if (shape.cells() == 0) return;
  // The third axis of the kernel stands for the last two.
  Counts counts(shape[0], shape[1], shape[2] * shape[3]);
  counts.rank = static_cast<std::size_t>(std::clamp(shape.rank, 1, 3));
  const auto with_cell = [&](std::span<const NodeRef> ids) {
    Values cell(ids.begin(), ids.begin() + std::min(shape.rank, 2));
    if (shape.rank > 2) {
      for (const Value& slow : cell_at(ids[2], shape.used().subspan(2))) cell.push_back(slow);
    }
    body(cell);
  };
  submit_items(counts, nullptr, counts.rank, with_cell, where);
}

}  // namespace heddle::detail::algorithms
