#include "generator/context.hpp"

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

void check_options(const Options& options, const Target& target) {
  const int width = options.vector_width;
  if (width < 0 || width > 16 || (width & (width - 1)) != 0) {
    fail("vector_width is {}, but must be 1, 2, 4, 8 or 16, or 0 to let the library choose", width);
  }
  const auto check_range = [](const char* name, std::int64_t value, std::int64_t limit) {
    if (value < 0 || value > limit)
      fail("{} is {}, but must lie between 0 and {}", name, value, limit);
  };
  constexpr int max_depth = 64, max_cells = 1 << 20;
  const bool on_gpu = target.architecture == Architecture::gpu;
  check_range("tile_depth", options.tile_depth, max_depth);
  check_range("rows", options.rows, max_cells);
  check_range("march", options.march, max_cells);
  check_range("group[0]", options.group[0], on_gpu ? target.max_group_extents[0] : max_cells);
  check_range("group[1]", options.group[1], on_gpu ? target.max_group_extents[1] : max_cells);
  const std::int64_t items =
      std::int64_t{std::max(options.group[0], 1)} * std::max(options.group[1], 1);
  if (on_gpu) check_range("the size of the group", items, target.max_group_size);
}

}  // namespace

Context::Context(const Inventory& inventory, const Options& wishes, const Target& device)
    : target(device), options(wishes) {
  check_options(options, target);
  // That option promises `vloadN` itself.
  if (options.unaligned) target.faults.split_vectors = false;
  for (const Node* number : inventory.numbers)
    numbers.emplace(number, static_cast<int>(numbers.size()));
}

}  // namespace heddle::detail
