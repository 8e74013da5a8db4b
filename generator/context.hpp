#pragma once

#include <heddle/elements/options.hpp>
#include <unordered_map>

#include "elements/inventory.hpp"
#include "generator/graph/access.hpp"
#include "generator/target.hpp"

namespace heddle::detail {

/// With more host numbers than this, a statement that runs now gets them in one buffer.
inline constexpr int max_number_arguments = 32;

/// Of a run of just so many steps, nothing reads the results outside these cells of each field.
struct WantedCells {
  int steps = 0;
  Box cells = {};
};

/// What every pass needs to know about the plan that it works on.
struct Context {
  /// Throws if an option is invalid, or beyond the device.
  Context(const Inventory& inventory, const Options& wishes, const Target& device);

  Target target;
  Options options;
  /// The host numbers that are arguments, with their places in the inventory. Others are baked.
  std::unordered_map<const Node*, int> numbers;
  /// As in the request, for the kernel that is being made.
  Coordinates rim{};
  bool is_share = false;  // as in the request
  int gates = 0;          // likewise
  WantedCells wanted;     // likewise

  /// The place of a node that is such a number, or -1.
  int argument_of(const Node& node) const {
    const auto found = numbers.find(&node);
    return found != numbers.end() ? found->second : -1;
  }
  bool guards() const { return options.checked || !options.unchecked; }
  /// How many buffers a kernel may use, leaving room for its other arguments.
  int max_buffers() const {
    const auto others = std::min<std::int64_t>(std::ssize(numbers), max_number_arguments) +
                        (guards() ? 3 : 1) + (rim == Coordinates{} ? 0 : 1) +
                        std::int64_t{2} * gates;
    return static_cast<int>(std::max<std::int64_t>(target.argument_bytes / 8 - others, 4));
  }
};

}  // namespace heddle::detail
