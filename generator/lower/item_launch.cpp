#include "generator/lower/item_launch.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "generator/schedule/work_items.hpp"

namespace heddle::detail {
namespace {

void check_group(const Shape& size, const Target& target, Where where) {
  bool fits = true;
  for (int axis = 0; axis < size.rank; ++axis) {
    fits = fits && size[axis] <= target.max_group_extents[axis];
  }
  if (!fits || size.cells() > target.max_group_size) {
    const auto& [x, y, z] = target.max_group_extents;
    fail(where,
         "a group of {} work-items is too large: the device allows {} in all, within {} x {} x {}",
         describe(size), target.max_group_size, x, y, z);
  }
}

/// For a `for_each`. Counts that are arguments may be anything, and get a shape that suits most.
std::int64_t chosen_group_size(const ItemKernel& kernel, int axis, int width, std::int64_t taken,
                               const Context& context) {
  const Target& target = context.target;
  const bool on_gpu = target.architecture == Architecture::gpu;
  const std::int64_t in_all =
      std::min<std::int64_t>(on_gpu ? 256 : 64 / width, target.max_chosen_group());
  std::int64_t size = std::min(in_all / taken, target.max_group_extents[axis]);
  if (axis == 0 && kernel.rank > 1) size = std::min<std::int64_t>(size, 64);
  if (context.argument_of(*kernel.counts[axis]) < 0) {
    const auto count = static_cast<std::int64_t>(kernel.counts[axis]->bits);
    const std::int64_t items = ceil_div(count, axis == 0 ? width : 1);
    // On a CPU a few items are usually long ones, and each core should get some.
    const std::int64_t wanted =
        on_gpu ? 2 * items - 1 : items / (std::int64_t{4} * target.compute_units);
    size = std::min(size, wanted);
  }
  return power_of_two_at_most(size);
}

}  // namespace

ItemLaunch launch_items(const ItemKernel& kernel, int width, Builder& b, KernelOperands& operands,
                        const Context& context, Where where) {
  if (kernel.group_size) check_group(*kernel.group_size, context.target, where);
  ItemLaunch launch;
  std::int64_t taken = 1;
  for (int axis = 0; axis < kernel.rank; ++axis) {
    const Node& node = *kernel.counts[axis];
    const int lanes = axis == 0 ? width : 1;
    LaunchAxis& geometry = launch.geometry[axis];
    geometry.count_number = context.argument_of(node);
    geometry.count = static_cast<std::int64_t>(node.bits);
    if (geometry.count > max_item_count)
      fail(where, "a for_each counts at most {} along an axis", max_item_count);
    std::int64_t most = geometry.count;
    Value count = b.index(most);
    if (geometry.count_number >= 0) {
      most = geometry.most = kernel.most[axis];
      count = b.assume(operands.number(geometry.count_number, Type::i64), {1, most});
    }
    const std::string suffix = kernel.rank > 1 ? std::string("_") + "xyz"[axis] : "";
    Value id = no_value;
    if (kernel.group_size) {
      geometry.group_size = ceil_div((*kernel.group_size)[axis], lanes);
      launch.groups[axis] = b.named(b.id(Code::group_id, axis, most), "group" + suffix);
      id = b.id(Code::local_id, axis, geometry.group_size);
      count = b.index((*kernel.group_size)[axis]);
    } else {
      geometry.group_size = chosen_group_size(kernel, axis, width, taken, context);
      geometry.per_group = geometry.group_size * lanes;
      id = b.id(Code::global_id, axis, ceil_div(most, geometry.per_group) * geometry.group_size);
    }
    taken *= geometry.group_size;
    launch.items[axis] = b.named(b.times(id, lanes), "item" + suffix);
    launch.item_counts[axis] = count;
  }
  launch.summary = fmt::format(
      "{}, at vector width {}.",
      kernel.group_size ? "Groups of " + describe(*kernel.group_size) + " items" : "A for_each",
      width);
  return launch;
}

}  // namespace heddle::detail
