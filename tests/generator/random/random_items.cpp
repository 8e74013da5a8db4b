#include <heddle/elements/atomics.hpp>
#include <heddle/elements/control.hpp>
#include <heddle/elements/kernel_arrays.hpp>
#include <heddle/runtime/for_each.hpp>
#include <numeric>

#include "expressions.hpp"
#include "random_statements.hpp"

namespace heddle::oracle {
namespace {

using Subscripts = std::vector<NodeRef>;

NodeRef plus(const NodeRef& index, std::int64_t offset) {
  return operation(Op::add, {index, index_number(offset)});
}

NodeRef times(const NodeRef& index, std::int64_t factor) {
  return operation(Op::multiply, {index, index_number(factor)});
}

NodeRef element(const ScratchRef& array, const NodeRef& subscript) {
  return record_load(array, {&subscript, 1});
}

class RandomKernel : Expressions {
 public:
  RandomKernel(Dice& dice, const World& world, std::vector<NodeRef> shared_values)
      : Expressions(dice, world), statements_left_(dice.between(3, 10)) {
    scope_.uniform = std::move(shared_values);
  }

  void write_body(std::span<const NodeRef> ids) {
    take_ids(ids);
    share_out_fields();
    for (auto count = dice_.between(1, 2); count > 0; --count) declare_variable();
    if (dice_.percent(30)) declare_table();
    if (dice_.percent(30)) declare_private_array();
    if (world_.group_size) {
      scope_.together = true;
      if (dice_.percent(90)) declare_local_array();
      while (statements_left_ > 2) add_statement();
      scope_.together = false;
    }
    scope_.may_return = true;
    while (statements_left_ > 0) add_statement();
    for (const Output& output : outputs_) store_digest(output);
  }

 private:
  /// Each item touches only its own cell of an output.
  struct Output {
    ViewRef field;
    Subscripts cell;
  };

  struct Scope {
    std::vector<NodeRef> values;
    std::vector<NodeRef> uniform;  // the same for all items of a group
    std::vector<ScratchRef> variables;
    std::vector<ScratchRef> private_arrays;
    std::vector<ScratchRef> local_arrays;
    bool together = false;  // every item of the group is here, so there may be barriers
    bool may_leave_loop = false;
    bool may_return = false;
    int depth = 0;
  };

  void take_ids(std::span<const NodeRef> ids) {
    const int rank = world_.shape.rank;
    scope_.values.assign(ids.begin(), ids.end());
    cell_.assign(ids.begin(), ids.begin() + rank);
    if (!world_.group_size) return;
    scope_.uniform.insert(scope_.uniform.end(), cell_.begin(), cell_.end());
    for (int axis = rank; axis-- > 0;) {
      const std::int64_t size = (*world_.group_size)[axis];
      const NodeRef& item = ids[rank + axis];
      cell_[axis] = operation(Op::add, {times(ids[axis], size), item});
      seat_ = seat_ ? operation(Op::add, {times(seat_, size), item}) : item;
    }
  }

  void share_out_fields() {
    const int count = static_cast<int>(world_.fields.size());
    const int first = dice_.below(count), output_count = dice_.pick({1, 1, 2});
    for (int k = 0; k < count; ++k) {
      const ViewRef& whole = world_.fields[(first + k) % count];
      const ViewRef field = dice_.percent(50) ? whole : random_view(dice_, whole, world_.shape);
      if (k >= output_count) {
        inputs_.push_back(field);
        continue;
      }
      Subscripts cell;
      for (int axis = 0; axis < world_.shape.rank; ++axis) {
        cell.push_back(permuted(cell_[axis], world_.shape[axis], field->shape[axis]));
      }
      outputs_.push_back({field, cell});
    }
  }

  // Subscripts.

  /// Sends each `i` below `count` to a place of its own below `room`.
  NodeRef permuted(const NodeRef& i, std::int64_t count, std::int64_t room) {
    if (count == 0 || dice_.percent(60)) return room == count ? i : plus(i, room - count);
    if (dice_.percent(40)) return operation(Op::subtract, {index_number(room - 1), i});
    std::int64_t stride = dice_.pick({1, 1, 2, 3, 5});
    while (std::gcd(stride, room) != 1) ++stride;
    return operation(Op::modulo, {plus(times(i, stride), dice_.below(9)), index_number(room)});
  }

  NodeRef index_below(std::int64_t limit) {
    limit = std::max<std::int64_t>(limit, 1);
    if (nested_subscripts_ > 1 || dice_.percent(10))
      return index_number(dice_.between(0, limit - 1));
    const Type type = dice_.pick({Type::u32, Type::u32, Type::i32, Type::i64, Type::u64});
    ++nested_subscripts_;
    NodeRef index = value(type, dice_.pick({0, 0, 1}));
    --nested_subscripts_;
    const NodeRef count = number(type, limit);
    index = operation(Op::modulo, {index, count});
    if (is_signed(type)) index = operation(Op::modulo, {operation(Op::add, {index, count}), count});
    return make_convert(Type::i64, index);
  }

  NodeRef index_near(const NodeRef& i, std::int64_t limit) {
    const NodeRef above = operation(Op::max, {plus(i, dice_.between(-3, 3)), index_number(0)});
    return operation(Op::min, {above, index_number(limit - 1)});
  }

  NodeRef load_input() {
    const ViewRef field = dice_.pick(inputs_);
    Subscripts cell = cell_;
    for (int axis = 0; axis < field->shape.rank; ++axis) {
      const std::int64_t extent = field->shape[axis];
      if (uniform_only_ || dice_.percent(20)) {
        cell[axis] = index_below(extent);
      } else if (dice_.percent(20)) {
        cell[axis] = index_near(cell[axis], extent);
      } else {
        cell[axis] = permuted(cell[axis], world_.shape[axis], extent);
      }
    }
    return record_load(field, cell);
  }

  NodeRef any_element(const ScratchRef& array) {
    const bool by_seat = array->kind == ScratchKind::local_array && !uniform_only_ &&
                         array->size >= world_.group_size->cells() && dice_.percent(60);
    return element(array, by_seat ? permuted(seat_, world_.group_size->cells(), array->size)
                                  : index_below(array->size));
  }

  // Values.

  NodeRef leaf() override {
    if (table_ && dice_.percent(10)) return any_element(table_);
    if (!scope_.local_arrays.empty() && dice_.percent(20)) {
      return any_element(dice_.pick(scope_.local_arrays));
    }
    if (dice_.percent(uniform_only_ ? 70 : 10)) return dice_.pick(scope_.uniform);
    if (uniform_only_ || dice_.percent(35)) return load_input();
    if (!scope_.private_arrays.empty() && dice_.percent(20)) {
      return any_element(dice_.pick(scope_.private_arrays));
    }
    if (!scope_.variables.empty() && dice_.percent(45)) {
      return record_load(dice_.pick(scope_.variables), {});
    }
    return dice_.percent(20) ? own_cell(dice_.pick(outputs_)) : dice_.pick(scope_.values);
  }

  NodeRef finish(NodeRef node) override {
    if (is_small(*node)) scope_.values.push_back(node);
    return node;
  }

  static NodeRef own_cell(const Output& output) { return record_load(output.field, output.cell); }

  template <class Make>
  NodeRef uniform_if(bool uniform, Make make) {
    uniform_only_ = uniform;
    NodeRef result = make();
    uniform_only_ = false;
    return result;
  }

  NodeRef some_value(Type type) { return bounded_value(type, dice_.below(3)); }
  NodeRef test(bool uniform) {
    return uniform_if(uniform, [&] { return value(Type::boolean, dice_.below(2)); });
  }
  NodeRef trip_count(bool uniform) {
    if (uniform && dice_.percent(50)) return index_number(dice_.between(1, 4));
    return uniform_if(uniform, [&] { return index_below(5); });
  }

  // Declarations.

  static ScratchRef variable_of(const NodeRef& initial) {
    ScratchRef variable = declare_scratch(ScratchKind::variable, initial->type, 1, {});
    record_store(record_load(variable, {}), initial);
    return variable;
  }

  void declare_variable() {
    const Type type = any_type();
    scope_.variables.push_back(variable_of(dice_.percent(30) ? literal(type) : some_value(type)));
  }

  void declare_table() {
    const Type stored = dice_.pick(world_.types);
    table_ = make_table(stored, random_cells(dice_, stored, dice_.between(1, 20)));
  }

  void declare_private_array() {
    const Type stored = dice_.pick(world_.types);
    const auto array = declare_scratch(ScratchKind::private_array, stored, dice_.between(1, 6), {});
    update(any_element(array));
    scope_.private_arrays.push_back(array);
  }

  /// Fills the array, with a loop if there are more elements than items.
  void declare_local_array() {
    const std::int64_t items = world_.group_size->cells();
    const Type stored = dice_.pick(world_.types);
    const auto array =
        declare_scratch(ScratchKind::local_array, stored, items + dice_.pick({0, 0, 2, 5}), {});
    const auto fill = [&](const NodeRef& i) {
      const NodeRef initial = some_value(loaded_type(stored));
      record_store(element(array, i), initial);
    };
    if (array->size == items) {
      fill(permuted(seat_, items, items));
    } else {
      record_for(seat_, index_number(array->size), index_number(items),
                 [&](const Index& i) { inside([&] { fill(node_of(i)); }); }, {});
    }
    barrier();
    scope_.local_arrays.push_back(array);
  }

  // Statements.

  template <class Body>
  void inside(Body body) {
    const Scope outer = scope_;
    ++scope_.depth;
    body();
    scope_ = outer;
  }

  void add_block() {
    for (auto count = dice_.between(1, 3); count > 0; --count) {
      add_statement();
      if (statements_left_ <= 0) break;
    }
  }

  void add_statement() {
    --statements_left_;
    if (scope_.together && dice_.percent(35)) {
      return scope_.local_arrays.empty() || dice_.percent(25) ? tally_locally() : exchange();
    }
    if (scope_.depth < 3 && dice_.percent(45 - 10 * scope_.depth)) {
      const bool uniform = dice_.percent(scope_.together ? 65 : 30);
      if (dice_.percent(45)) return add_branch(uniform);
      return dice_.percent(70) ? add_for(uniform) : add_while(uniform);
    }
    if (dice_.percent(scope_.may_leave_loop ? 30 : 5)) add_jump();
    switch (dice_.below(12)) {
      case 0: return dice_.percent(70) ? declare_variable() : declare_private_array();
      case 1: return add_guarded_load();
      case 2: return tally_in(world_.tally, world_.tally->shape[0], tally_kind_);
      case 3: return add_own_atomic();
      case 4:
      case 5: return update(own_cell(dice_.pick(outputs_)));
      case 6:
      case 7:
        if (!scope_.private_arrays.empty()) {
          return update(any_element(dice_.pick(scope_.private_arrays)));
        }
        [[fallthrough]];
      default: update(record_load(dice_.pick(scope_.variables), {}));
    }
  }

  /// Stores to the place that `load` reads, and keeps the old value for later.
  void update(const NodeRef& load) {
    const NodeRef fresh = some_value(load->type);
    record_store(load, dice_.percent(70) ? blend(load, fresh) : fresh);
    scope_.values.push_back(load);
  }

  void keep(const NodeRef& result) {
    const NodeRef load = record_load(dice_.pick(scope_.variables), {});
    record_store(load, blend(load, result));
  }

  void add_branch(bool uniform) {
    const auto arm = [&] {
      inside([&] {
        if (scope_.together && !uniform) scope_.together = scope_.may_leave_loop = false;
        add_block();
      });
    };
    const std::uint64_t branch = record_if(test(uniform), arm, {});
    if (dice_.percent(50)) record_else(branch, arm, {});
  }

  void add_loop_body(bool uniform) {
    scope_.together = scope_.together && uniform && dice_.percent(80);
    scope_.may_leave_loop = true;
    add_block();
  }

  void add_for(bool uniform) {
    const std::int64_t stride = dice_.pick({1, 1, 1, 2, 3, -1, -2});
    NodeRef begin = index_number(dice_.pick({0, 0, 1, -3}));
    if (dice_.percent(30)) begin = !uniform && dice_.percent(50) ? cell_[0] : trip_count(uniform);
    const NodeRef end = operation(Op::add, {begin, times(trip_count(uniform), stride)});
    NodeRef step = index_number(stride + (stride > 1 ? dice_.below(2) : 0));
    if (dice_.percent(20)) step = times(plus(trip_count(uniform), -1), stride);
    const auto body = [&](const Index& counter) {
      inside([&] {
        scope_.values.push_back(node_of(counter));
        if (uniform) scope_.uniform.push_back(node_of(counter));
        if (dice_.percent(40)) keep(node_of(counter));
        add_loop_body(uniform);
      });
    };
    record_for(begin, end, step, body, {});
  }

  void add_while(bool uniform) {
    const ScratchRef fuel = variable_of(trip_count(uniform));
    const auto goes_on = [&] {
      NodeRef result = operation(Op::less, {index_number(0), record_load(fuel, {})});
      if (dice_.percent(40))
        inside([&] { result = operation(Op::bit_and, {result, test(uniform)}); });
      return Inside::make<Expr<bool>>(result);
    };
    const auto body = [&] {
      const NodeRef left = record_load(fuel, {});
      record_store(left, plus(left, -1));
      inside([&] { add_loop_body(uniform); });
    };
    record_while(goes_on, body, {});
    if (dice_.percent(40)) keep(record_load(fuel, {}));
  }

  void add_jump() {
    const bool may_return = scope_.may_return || scope_.together;
    if (!scope_.may_leave_loop && !may_return) return;
    Jump jump = dice_.pick({Jump::break_loop, Jump::continue_loop});
    if (may_return && (!scope_.may_leave_loop || dice_.percent(20))) jump = Jump::return_item;
    const bool uniform = scope_.together || dice_.percent(20);
    const auto leave = [&] {
      if (jump == Jump::return_item) inside([&] { store_digest(outputs_.front()); });
      record_jump(jump, {});
    };
    record_if(test(uniform), leave, {});
  }

  /// The subscript is out of range, perhaps by far, for the items that skip the branch.
  void add_guarded_load() {
    const ViewRef field = dice_.pick(inputs_);
    Subscripts cell = cell_;
    const int axis = dice_.below(field->shape.rank);
    const NodeRef i = cell[axis] = dice_.percent(50) ? plus(cell[axis], dice_.between(-20, 20))
                                                     : value(Type::i64, dice_.below(2));
    const NodeRef in_range =
        operation(Op::bit_and, {operation(Op::less_equal, {index_number(0), i}),
                                operation(Op::less, {i, index_number(field->shape[axis])})});
    record_if(in_range, [&] { keep(record_load(field, cell)); }, {});
  }

  AtomicKind commutative_kind(Type type) {
    const auto last = is_floating(type) ? AtomicKind::max : AtomicKind::bit_xor;
    return dice_.percent(40) ? AtomicKind::add
                             : static_cast<AtomicKind>(dice_.between(0, static_cast<int>(last)));
  }

  template <class Memory>
  void tally_in(const Memory& bins, std::int64_t size, AtomicKind kind) {
    const NodeRef bin = index_below(size);
    const NodeRef load = record_load(bins, {&bin, 1});
    record_atomic(kind, load, {}, orderless_value(load->type, 1), {});
  }

  /// On a cell that no other item touches, every atomic has one result.
  void add_own_atomic() {
    const Output output = dice_.pick(outputs_);
    const Type type = stored_type(output.field);
    const NodeRef load = own_cell(output);
    if (!world_.allows_atomics(type)) return update(load);
    const auto kind = is_floating(type) ? dice_.pick({AtomicKind::add, AtomicKind::exchange})
                                        : static_cast<AtomicKind>(dice_.below(8));
    NodeRef expected;
    if (kind == AtomicKind::compare_exchange) {
      expected = operation(Op::select, {test(false), load, literal(type)});
    }
    keep(record_atomic(kind, load, expected, some_value(type), {}));
  }

  /// Local arrays are written only between two barriers, so they may be read anywhere else.
  void exchange() {
    const ScratchRef array = dice_.pick(scope_.local_arrays);
    if (array->size < world_.group_size->cells()) return tally_locally();
    const NodeRef fresh = some_value(loaded_type(array->stored));
    const NodeRef takes_part = dice_.percent(40) ? test(false) : NodeRef();
    const auto store = [&] {
      const NodeRef load = element(array, permuted(seat_, world_.group_size->cells(), array->size));
      record_store(load, dice_.percent(50) ? blend(load, fresh) : fresh);
    };
    barrier();
    if (takes_part) {
      record_if(takes_part, store, {});
    } else {
      store();
    }
    barrier();
    keep(any_element(array));
  }

  void tally_locally() {
    const Type type = stored_type(world_.tally);
    const std::int64_t size = dice_.between(1, world_.group_size->cells());
    const auto bins = declare_scratch(ScratchKind::local_array, type, size, {});
    const NodeRef initial = orderless_value(type, 0);
    barrier();  // in a loop, others may still be reading the last tally
    record_if(operation(Op::less, {seat_, index_number(size)}),
              [&] { record_store(element(bins, seat_), initial); }, {});
    barrier();
    tally_in(bins, size, commutative_kind(type));
    barrier();
    scope_.local_arrays.push_back(bins);
    keep(any_element(bins));
  }

  /// Lets everything that the item has computed show in an output.
  void store_digest(const Output& output) {
    const NodeRef load = own_cell(output);
    NodeRef digest = load;
    for (const ScratchRef& each : scope_.variables) digest = blend(digest, record_load(each, {}));
    for (const ScratchRef& each : scope_.private_arrays) digest = blend(digest, any_element(each));
    record_store(load, digest);
  }

  std::int64_t statements_left_;
  AtomicKind tally_kind_ = commutative_kind(stored_type(world_.tally));
  Subscripts cell_;  // the item's place in the world's shape
  NodeRef seat_;     // its place in the group, counted densely
  std::vector<ViewRef> inputs_;
  std::vector<Output> outputs_;
  ScratchRef table_;
  Scope scope_;
  bool uniform_only_ = false;
  int nested_subscripts_ = 0;
};

Counts counts_of(const Shape& shape) {
  Counts counts(shape[0], shape[1], shape[2]);
  counts.rank = shape.rank;
  return counts;
}

}  // namespace

void make_item_kernel(Dice& dice, const World& world, std::vector<NodeRef> shared_values) {
  for (const ViewRef& scalar : world.scalars) shared_values.push_back(make_read(scalar));
  if (!world.at_once) shared_values.push_back(node_of(step_index()));
  RandomKernel kernel(dice, world, std::move(shared_values));
  const auto body = [&](std::span<const NodeRef> ids) { kernel.write_body(ids); };
  Counts counts = counts_of(world.shape);
  if (!world.group_size) return submit_items(counts, nullptr, counts.rank, body, {});
  const Counts size = counts_of(*world.group_size);
  for (std::size_t axis = 0; axis < counts.rank; ++axis) counts.values[axis] /= size.values[axis];
  submit_items(counts, &size, 2 * counts.rank, body, {});
}

}  // namespace heddle::oracle
