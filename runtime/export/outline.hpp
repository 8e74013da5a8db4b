// A Program and all that it calls, with one numbering of their buffers.
#pragma once

#include <heddle/runtime/program.hpp>
#include <map>

#include "elements/inventory.hpp"
#include "generator/plan.hpp"
#include "runtime/export/probe_limit.hpp"

namespace heddle::detail {

Recording& recording_of(const Program& program);

struct Outline {
  struct Slot {
    std::string name;  // an identifier, for an argument
    std::int64_t bytes = 0;
    GridRef grid = nullptr;  // as the kernels lay it out; none for the record or a spare
    std::map<std::int64_t, Type> members = {};  // of an argument's cells, by their first byte
    int scratch = -1;                           // a spare of its size, if its buffer ever moves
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
    double rounds = 0;            // its steps in one of the Program's
  };

  std::string name;
  /// The arguments by name, then what the body makes for itself, the record of failed checks, and
  /// the spares.
  std::vector<Slot> slots;
  int arguments = 0;
  int grids = 0;            // with the record
  std::vector<Part> parts;  // each after those that it calls
  ProbeLimit probe_limit;
  bool is_for_cpu = false;
};

/// Throws if the Program cannot be exported.
Outline outline_of(const Program& program, Dialect dialect);

}  // namespace heddle::detail
