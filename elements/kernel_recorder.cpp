#include "elements/kernel_recorder.hpp"

#include <heddle/elements/atomics.hpp>
#include <heddle/elements/kernel_arrays.hpp>

#include "elements/divergence.hpp"
#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"
#include "elements/load_order.hpp"
#include "elements/places.hpp"
#include "elements/recorder.hpp"
#include "elements/scopes.hpp"
#include "elements/subscripts.hpp"

namespace heddle::detail {
namespace {

constexpr std::int64_t max_scratch_size = std::int64_t{1} << 28;

struct OpenBlock;
thread_local OpenBlock* open_block = nullptr;

/// Collects the actions of one block, so that a body that throws leaves nothing behind.
struct OpenBlock {
  OpenBlock(Where where, bool is_loop)
      : scope(where),
        outer(std::exchange(open_block, this)),
        in_loop(is_loop || (outer != nullptr && outer->in_loop)),
        group(outer != nullptr ? outer->group : nullptr) {}
  ~OpenBlock() { open_block = outer; }
  OpenBlock(const OpenBlock&) = delete;
  OpenBlock& operator=(const OpenBlock&) = delete;

  OpenScope scope;
  OpenBlock* outer;
  bool in_loop;
  const OpenGroup* group;
  Actions actions;
  /// The branch that an `else_` may still follow, and its place among the actions.
  std::uint64_t open_branch = 0;
  std::size_t open_branch_position = 0;
};

Actions record_block(Callback<void()> body, Where where, bool is_loop = false) {
  OpenBlock block(where, is_loop);
  body();
  return std::move(block.actions);
}

void check_item_value(const Node& value, Where where) {
  if (value.shaped != nullptr) {
    fail(where, "inside a for_each, {} needs a subscript, as in u[i] or u.at(x, y)",
         describe(*value.shaped));
  }
  check_in_scope(value.scope, where);
  check_origin(value, where);
}

NodeRef id_node(Op op, int axis) {
  auto node = new_node(op, Type::i64, static_cast<std::uint64_t>(axis));
  node->scope = current_scope();
  return share(std::move(node));
}

void require_own_element(const Node& load, Where where) {
  if (load.scope != 0) return;
  fail(where,
       "a store to an element{} belongs in the body of a for_each, and so do its subscripts; the "
       "host uses read() and write()",
       load.view() != nullptr ? " of " + describe_memory(load) : "");
}

Type stored_type(const Node& load) {
  return load.scratch() != nullptr ? load.scratch()->stored : (*load.view())->placement.type;
}

/// A store or an atomic at the place that `load` reads.
std::unique_ptr<Node> access_like(const Node& load, Op op, Where where) {
  require_kernel("a store to an element", where);
  if (const Scratch* scratch = load.scratch()) check_in_scope(scratch->scope, where);
  auto node = new_node(op, load.type, load.bits);
  node->payload = load.payload;
  for (const NodeRef& subscript : load.operands) add_operand(*node, subscript);
  return node;
}

/// The least count from `count` on at which a subscript by the ids would leave one of the kernel's
/// fields, so that those which fit need no guard. Failing that, one that keeps indices to 32 bits.
std::int64_t count_to_plan_for(const ItemKernel& kernel, std::int64_t count, std::int64_t size) {
  constexpr std::int64_t small_count = std::int64_t{1} << 30;
  std::int64_t most = count <= small_count ? small_count : max_item_count;
  for_each_action(kernel.body, [&](const Action& action) {
    if (action.kind != Action::Kind::evaluate || action.node->is_sound()) return;
    const Shape bounds = action.node->bounds();
    for (const std::int64_t extent : bounds.used()) {
      if (extent / size >= std::max<std::int64_t>(count, 1)) most = std::min(most, extent / size);
    }
  });
  return most;
}

}  // namespace

void require_kernel(const char* what, Where where) {
  if (open_block == nullptr) {
    fail(where,
         "{} belongs in the body of a for_each; a whole-field statement uses select and Expr",
         what);
  }
}

std::span<const Action> recorded_actions() { return open_block->actions; }

const OpenGroup& require_group(const char* what, Where where) {
  if (open_block == nullptr || open_block->group == nullptr) {
    fail(where, "{} belongs in the body of a for_each_group", what);
  }
  return *open_block->group;
}

NodeRef pin(std::unique_ptr<Node> node, Where where) {
  check_item_value(*node, where);
  node->scope = current_scope();
  if (node->op != Op::load) KernelPlaces::note_effect();
  NodeRef pinned = share(std::move(node));
  open_block->actions.push_back({.kind = Action::Kind::evaluate, .node = pinned, .where = where});
  return pinned;
}

ItemKernel record_kernel(const Shape& counts, const std::optional<Shape>& group_size,
                         Callback<void(std::span<const NodeRef>)> body, Where where) {
  if (open_block != nullptr) fail(where, "a for_each cannot stand inside another: use for_");
  const KernelPlaces places;
  ItemKernel kernel{counts.rank, {}, group_size, {}};
  for (const std::int64_t count : counts.used()) {
    kernel.counts.push_back(make_number(Type::i64, Number(count)));
  }
  const auto run_body = [&] {
    std::vector<NodeRef> ids;
    for (const Op op : {Op::group_id, Op::item_id}) {
      if (op == Op::group_id && !group_size) continue;
      for (int axis = 0; axis < counts.rank; ++axis) ids.push_back(id_node(op, axis));
    }
    const OpenGroup group{group_size.value_or(Shape{}), std::span(ids).last(counts.rank)};
    if (group_size) open_block->group = &group;
    body(ids);
    open_block->group = nullptr;
  };
  kernel.body = record_block(run_body, where);
  order_loads(kernel.body);
  if (group_size) check_barriers(kernel.body);
  for (int axis = 0; axis < counts.rank; ++axis) {
    kernel.most[axis] = count_to_plan_for(kernel, counts[axis], group_size.value_or(Shape{})[axis]);
  }
  return kernel;
}

NodeRef record_load(const ViewRef& view, std::span<const NodeRef> subscripts) {
  const View& source = live(view);
  if (open_block == nullptr) return subscripted_read(view, subscripts, 0);
  auto node = new_node(Op::load, loaded_type(source.placement.type));
  node->payload = view;
  for (const NodeRef& subscript : subscripts) add_operand(*node, subscript);
  return pin(std::move(node));
}

NodeRef record_load(const ScratchRef& scratch, std::span<const NodeRef> subscripts) {
  if (!scratch) fail("this Var or array has been moved from");
  check_in_scope(scratch->scope);
  if (open_block == nullptr) return subscripted_read(scratch, subscripts, 0);
  auto node = new_node(Op::load, loaded_type(scratch->stored));
  node->payload = scratch;
  for (const NodeRef& subscript : subscripts) add_operand(*node, subscript);
  return pin(std::move(node));
}

NodeRef record_sound_load(const std::variant<ViewRef, ScratchRef>& memory,
                          std::span<const NodeRef> subscripts) {
  if (open_block == nullptr) return subscripted_read(memory, subscripts, sound_access);
  NodeRef load =
      std::visit([&](const auto& each) { return record_load(each, subscripts); }, memory);
  auto& node = const_cast<Node&>(*load);  // nothing else has seen it yet
  node.bits = sound_access;
  return load;
}

void record_store(const NodeRef& load, NodeRef value, Where where) {
  require_own_element(*load, where);
  auto node = access_like(*load, Op::store, where);
  add_operand(*node, for_storing(stored_type(*load), std::move(value)));
  pin(std::move(node), where);
}

NodeRef record_atomic(AtomicKind kind, const NodeRef& load, NodeRef expected, NodeRef value,
                      Where where) {
  require_own_element(*load, where);
  const Scratch* scratch = load->scratch();
  if (scratch != nullptr && scratch->kind != ScratchKind::local_array) {
    fail(where, "an atomic needs an element of a field or of a LocalArray");
  }
  if (stored_type(*load) == Type::f16) {
    fail(where, "an atomic needs an element of 32 or 64 bits, not half");
  }
  auto node = access_like(*load, Op::atomic, where);
  node->bits = static_cast<std::uint64_t>(kind);
  if (expected) add_operand(*node, std::move(expected));
  add_operand(*node, std::move(value));
  return pin(std::move(node), where);
}

ScratchRef declare_scratch(ScratchKind kind, Type stored, std::int64_t size, Where where) {
  if (kind == ScratchKind::local_array) require_group("a LocalArray", where);
  require_kernel(kind == ScratchKind::variable ? "a Var" : "a PrivateArray", where);
  if (size < 1 || size > max_scratch_size) {
    fail(where, "an array in a kernel has 1 to {} elements, not {}", max_scratch_size, size);
  }
  auto scratch = std::make_shared<const Scratch>(Scratch{kind, stored, size, current_scope(), {}});
  if (kind == ScratchKind::private_array) {
    const auto index = [](std::int64_t value) { return make_constant(Type::i64, Number(value)); };
    const auto clear = [&](const Index& i) {
      const NodeRef subscript = node_of(i);
      record_store(record_sound_load(scratch, {&subscript, 1}),
                   make_constant(loaded_type(stored), {}));
    };
    const SpareScope spare;
    record_for(index(0), index(size), index(1), clear, where);
  }
  return scratch;
}

void record_barrier(Where where) {
  require_group("barrier()", where);
  pin(new_node(Op::barrier, Type::boolean), where);
}

std::uint64_t record_if(NodeRef condition, Callback<void()> body, Where where) {
  require_kernel("if_", where);
  check_item_value(*condition, where);
  std::uint64_t branch = 0;
  const auto run_body = [&] {
    branch = current_scope();
    body();
  };
  Actions taken = record_block(run_body, where);
  open_block->open_branch = branch;
  open_block->open_branch_position = open_block->actions.size();
  open_block->actions.push_back({.kind = Action::Kind::branch,
                                 .node = std::move(condition),
                                 .body = std::move(taken),
                                 .where = where});
  return branch;
}

void record_else(std::uint64_t branch, Callback<void()> body, Where where) {
  if (open_block == nullptr || open_block->open_branch != branch ||
      open_block->open_branch_position + 1 != open_block->actions.size()) {
    fail(where, "else_ must follow its if_ at once");
  }
  open_block->open_branch = 0;
  Actions otherwise = record_block(body, where);
  open_block->actions.back().otherwise = std::move(otherwise);
}

void record_for(NodeRef begin, NodeRef end, NodeRef step, Callback<void(Index)> body, Where where) {
  require_kernel("for_", where);
  auto node = new_node(Op::counter, Type::i64);
  for (NodeRef* bound : {&begin, &end, &step}) add_operand(*node, std::move(*bound));
  check_item_value(*node, where);
  NodeRef counter;
  const auto run_body = [&] {
    node->scope = current_scope();
    counter = share(std::move(node));
    body(Index(Inside{}, counter));
  };
  Actions repeated = record_block(run_body, where, true);
  open_block->actions.push_back(
      {.kind = Action::Kind::loop, .node = counter, .body = std::move(repeated), .where = where});
}

void record_while(Callback<Expr<bool>()> condition, Callback<void()> body, Where where) {
  require_kernel("while_", where);
  const auto leave = [&] { record_jump(Jump::break_loop, where); };
  const auto run_body = [&] {
    NodeRef has_ended = node_of(!condition());
    {
      const SpareScope spare;
      record_if(std::move(has_ended), leave, where);
    }
    body();
  };
  Actions repeated = record_block(run_body, where, true);
  open_block->actions.push_back(
      {.kind = Action::Kind::loop, .body = std::move(repeated), .where = where});
}

void record_jump(Jump jump, Where where) {
  require_kernel("break_, continue_ or return_", where);
  if (jump != Jump::return_item && !open_block->in_loop) {
    fail(where, "break_ and continue_ belong in a for_ or a while_; return_ ends the work-item");
  }
  open_block->actions.push_back({.kind = Action::Kind::jump, .jump = jump, .where = where});
}

}  // namespace heddle::detail
