// What a kernel tests, and how it tells the host of the first failure.
#pragma once

#include <array>
#include <heddle/elements/operand.hpp>
#include <heddle/elements/type.hpp>
#include <optional>
#include <string>
#include <vector>

#include "elements/shape.hpp"

namespace heddle::detail {

struct Check {
  /// A message, which the failure's coordinates end if it has any.
  std::string what;
  int rank = 0;
  Where where;
  /// Of the cells that the kernel counts, in those that the user does.
  Coordinates origin{};
  /// If set, the coordinates are the bits of numbers of these types, which go in the message's
  /// `{}`.
  std::vector<Type> figures = {};
};

struct KernelChecks {
  std::vector<Check> checks;
  std::optional<std::string> program;  // its name, unless the statement runs at once
};

/// The device's one record, which `heddle_fail` in the kernels' text writes.
struct CheckRecord {
  /// Which kernel has failed, or 0. The item that sets it, atomically, fills in the rest.
  std::uint32_t tag = 0;
  std::uint32_t check = 0;
  std::int64_t step = 0;  // or -1, if the kernel is not told
  std::array<std::int64_t, max_rank> coordinates{};
};

}  // namespace heddle::detail
