// What the generator makes of a list of statements: kernel text, and the steps that run it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <variant>
#include <vector>

namespace heddle::detail {

// A plan refers to buffers by slot. The first slots are the current buffers of the inventory's
// grids. The rest are spares, which hold nothing from one run to the next.

struct Argument {
  enum class Kind : std::uint8_t {
    slot,
    number,
    number_table,
    step_index,
    first_group,  // of a launch that takes only some; see `inner_groups`
    check_record,
    check_tag,
    gate,  // see `PlanRequest::gates`
    gate_round
  };
  Kind kind = Kind::slot;
  /// Of the slot, of the gate, of the number in the inventory, or of the Program as in a
  /// `StepCount`.
  int index = 0;
  bool is_written = false;

  bool operator==(const Argument&) const = default;
};

struct LaunchAxis {
  std::int64_t group_size = 1;
  /// There is a group for each `per_group` of `count`.
  std::int64_t count = 1;
  std::int64_t per_group = 1;
  int count_number = -1;  // the inventory's number that replaces `count`, if any
  std::int64_t most = 0;  // that such a number may be
};
using LaunchGeometry = std::array<LaunchAxis, 3>;

/// What one launch does. Bytes are the fewest that its reads and writes have to move.
struct KernelWork {
  std::int64_t cells = 0;  // or items
  int steps = 1;
  double bytes_per_cell = 0;       // over all its steps
  double operations_per_cell = 0;  // likewise
  double cost_per_cell = 0;        // of those operations, in additions
};

struct KernelAnalysis;
struct KernelChecks;

struct LaunchStep {
  std::string kernel = {};
  std::vector<Argument> arguments = {};
  LaunchGeometry geometry;
  /// So many come first and need no halo from another rank. If there are any, all lie along x.
  std::int64_t inner_groups = 0;
  std::int64_t local_bytes = 0;  // that the launch provides, since the text cannot declare them
  /// If the library could choose a lighter schedule: the bytes that an item may spill without that.
  std::optional<std::int64_t> tolerated_spill = {};
  KernelWork work = {};
  std::shared_ptr<const KernelAnalysis> analysis = {};  // only if a report was asked for
  std::shared_ptr<const KernelChecks> checks = {};      // only if it has any
  std::source_location where = {};
};

/// The two slots trade buffers.
struct ExchangeStep {
  int a = 0;
  int b = 0;
};

struct CopyStep {
  int from = 0;
  int to = 0;
};

/// Runs the Program, body or routine that this statement calls.
struct CallStep {
  int statement = 0;
};

using Step = std::variant<LaunchStep, ExchangeStep, CopyStep, CallStep>;

struct Plan {
  std::string source;  // empty if there is no kernel
  std::vector<std::int64_t> spare_bytes;
  std::vector<Step> steps;
  /// The steps of the Program that it advances by.
  int depth = 1;
  std::vector<std::string> notes;  // for the report
  /// The slots of the grids that it streams in place.
  std::vector<int> streamed;
};

}  // namespace heddle::detail
