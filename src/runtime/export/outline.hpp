// A Program and all that it calls, with one numbering of their buffers.
#pragma once

#include <heddle/runtime/program.hpp>

#include "elements/inventory.hpp"
#include "generator/plan.hpp"

namespace heddle::detail {

/// One step of the Program that this records, and the grids that its slots stand for.
std::pair<Plan, std::shared_ptr<const Inventory>> plan_of(Recording& program, Dialect dialect,
                                                          std::string_view name);
Recording& recording_of(const Program& program);

struct Outline {
  struct Slot {
    std::string name;  // an identifier, for an argument
    std::int64_t bytes = 0;
    GridRef grid = nullptr;  // none for a spare
    int scratch = -1;        // a spare of its size, if its buffer ever moves
  };
  /// The Program, or one that it calls.
  struct Part {
    std::string name;
    Plan plan;
    std::vector<int> slots;  // for each of the plan's
    struct Callee {
      int part = 0;
      std::int64_t steps = 0;
    };
    std::vector<Callee> callees;  // for each CallStep, in order
  };

  std::string name;
  /// The arguments by name, then what the body makes for itself, then the spares.
  std::vector<Slot> slots;
  int arguments = 0;
  int grids = 0;
  std::vector<Part> parts;  // each after those that it calls
};

/// Throws if the Program cannot be exported.
Outline outline_of(const Program& program, Dialect dialect);

}  // namespace heddle::detail
