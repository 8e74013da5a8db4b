// What the recorder produces, and the generator and the interpreter consume.
#pragma once

#include <heddle/elements/control.hpp>
#include <optional>

#include "elements/node.hpp"

namespace heddle::detail {

struct Action;
using Actions = std::vector<Action>;

/// One step of a kernel written for one work-item.
struct Action {
  enum class Kind : std::uint8_t { evaluate, branch, loop, jump };
  Kind kind = Kind::evaluate;
  /// evaluate: the pinned node, which takes its value or has its effect here.
  /// branch: the condition.
  /// loop: the counter, whose operands are begin, end and step. Without one, it ends by a jump.
  NodeRef node = {};
  Actions body = {};
  Actions otherwise = {};
  Jump jump = Jump::break_loop;
  Where where = {};
};

/// A `for_each` or a `for_each_group`.
struct ItemKernel {
  int rank = 1;
  /// Of groups if there is a group size, else of items. Each is an i64 number.
  std::vector<NodeRef> counts;
  std::optional<Shape> group_size;
  Actions body;
};

/// `target = value` over the target's shape; or, for a reduction, over the value's.
struct FieldAssignment {
  ViewRef target;
  NodeRef value;
  std::optional<ReductionKind> reduction;

  const Shape& shape() const { return reduction ? value->shaped->shape : target->shape; }
};

struct Exchange {
  GridRef a;
  GridRef b;
};

struct Recording;

/// Another Program's `run`.
struct Call {
  std::shared_ptr<Recording> program;
  std::int64_t steps = 0;
};

struct Statement {
  std::variant<FieldAssignment, ItemKernel, Exchange, Call> action;
  Where where;
};

/// The body of a Program.
struct Recording {
  std::vector<Statement> statements;
};

}  // namespace heddle::detail
