#include "generator/lower/lower_items.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "generator/graph/fma.hpp"
#include "generator/graph/item_part.hpp"
#include "generator/lower/checks/item_checks.hpp"
#include "generator/lower/item_launch.hpp"
#include "generator/lower/item_memory.hpp"
#include "generator/schedule/work.hpp"

namespace heddle::detail {
namespace {

/// Private memory is a stack on a CPU, where running out of it is a crash.
constexpr std::int64_t max_private_bytes = std::int64_t{32} << 10;
constexpr std::int64_t max_group_private_bytes = std::int64_t{4} << 20;
/// For all the lanes of one of the driver's items. NVIDIA's GPUs allow 512 KiB.
constexpr std::int64_t max_lanes_private_bytes = std::int64_t{256} << 10;
/// Drivers limit the depth of brackets.
constexpr int max_nested_remainders = 16;

/// Whether a jump in the actions leaves them. Inside a loop of theirs, only a return does.
bool jumps_out(std::span<const Action> actions, bool only_returns = false) {
  return std::ranges::any_of(actions, [&](const Action& action) {
    if (action.kind == Action::Kind::jump) return !only_returns || action.jump == Jump::return_item;
    const bool inner = only_returns || action.kind == Action::Kind::loop;
    return jumps_out(action.body, inner) || jumps_out(action.otherwise, inner);
  });
}

bool holds(const Action& action, Callback<bool(const Action&)> test) {
  bool found = false;
  for_each_action({&action, 1}, [&](const Action& each) { found = found || test(each); });
  return found;
}

/// Whether items might jump past the end of a branch or of a loop's body that holds a barrier.
bool skips_fences(const Actions& body) {
  const auto is_barrier = [](const Action& action) {
    return action.kind == Action::Kind::evaluate && action.node->op == Op::barrier;
  };
  const auto skips = [](const Action& action) {
    return action.kind == Action::Kind::jump && action.jump != Jump::break_loop;
  };
  return std::ranges::any_of(body, [&](const Action& action) {
    return holds(action, is_barrier) && holds(action, skips);
  });
}

class ItemLowering {
 public:
  ItemLowering(const StepGraph& graph, const GraphNode& node, int width, const Slots& slots,
               const Shadows& shadows, const Context& context)
      : kernel_(*node.items),
        part_(node.part.get()),
        step_count_(node.step_count),
        context_(context),
        width_(width),
        masks_jumps_(width > 1 || (context.target.faults.barriers_in_control_flow &&
                                   skips_fences(kernel_.body))),
        operands_(b_, context, slots),
        memory_(b_, operands_, graph, node, context, width_),
        launch_(launch_items(kernel_, width_, b_, operands_, context, node.where)),
        checks_(b_, operands_, memory_, values_, launch_, kernel_, shadows, context, width),
        line_(node.where) {
    if (node.steps > 1) operands_.set_step_in_pass(launch_.items[1]);
  }

  Kernel lower(Where where) {
    Value exists = b_.boolean(true);
    for (int axis = 0; axis < kernel_.rank; ++axis) {
      exists = b_.both(exists, b_.apply(Op::less, launch_.items[axis], launch_.item_counts[axis]));
    }
    b_.branch(exists, [&] { emit_items(); });
    check_limits(where);
    b_.kernel().geometry = launch_.geometry;
    b_.kernel().summary = launch_.summary;
    b_.kernel().work = work_of(kernel_);
    if (context_.options.vector_width == 0) {
      b_.kernel().notes.emplace_back(
          "Not vectorised: a kernel written for one work-item has width 1 unless "
          "Options::vector_width is set.");
    }
    return std::move(b_.kernel());
  }

  /// After `lower`. Lanes that only pad a row have private arrays too.
  bool lanes_fit_private_memory() const {
    const std::int64_t bytes = memory_.declared_bytes(Space::private_array) * width_;
    std::int64_t of_group = bytes;
    for (int axis = 0; axis < kernel_.rank; ++axis) of_group *= launch_.geometry[axis].group_size;
    return bytes <= max_lanes_private_bytes &&
           (!kernel_.group_size || of_group <= max_group_private_bytes);
  }

 private:
  /// Mask variables: the lanes that are still in a loop, and still in this pass through its body.
  /// The kernel itself is the outermost.
  struct Frame {
    int running = -1;
    int in_body = -1;
  };

  void check_limits(Where where) {
    const auto check = [&](const char* what, std::int64_t bytes, std::int64_t limit) {
      if (bytes > limit)
        fail(where, "this kernel's {} take {} bytes; the limit is {}", what, bytes, limit);
    };
    check("local arrays", memory_.declared_bytes(Space::local), context_.target.local_memory_bytes);
    check("tables", memory_.declared_bytes(Space::table), context_.target.constant_memory_bytes);
    const std::int64_t own = memory_.declared_bytes(Space::private_array);
    check("private arrays", own, max_private_bytes);
    check("private arrays, over a group,", own * kernel_.group_size.value_or(Shape{}).cells(),
          max_group_private_bytes);
  }

  void count_from_first(std::span<Value> ids) {
    for (int axis = 0; axis < kernel_.rank; ++axis) {
      ids[axis] = b_.plus(ids[axis], part_->first[axis]);
      if (const std::int64_t period = part_->periods[axis]; period > 0)
        ids[axis] = b_.apply(Op::modulo, ids[axis], b_.index(period));
    }
  }

  void emit_items() {
    for (int axis = 0; axis < kernel_.rank; ++axis) {
      const Range counts = b_.range(launch_.item_counts[axis]);
      launch_.items[axis] = b_.refine(launch_.items[axis], {0, counts.high - 1});
    }
    launch_.items[0] = b_.ramp(launch_.items[0], 1, width_);
    launch_.item_ids = launch_.items;
    launch_.group_ids = launch_.groups;
    if (part_ != nullptr)
      count_from_first(kernel_.group_size ? launch_.group_ids : launch_.item_ids);
    const Value mask = width_ == 1 ? b_.boolean(true)
                                   : b_.apply(Op::less, launch_.items[0], launch_.item_counts[0]);
    if (masks_jumps_ && jumps_out(kernel_.body)) {
      const int live = b_.declare("live", width_, mask);
      frames_.push_back({live, live});
    }
    emit(kernel_.body, mask);
  }

  Value compute(const Node& node) {
    const auto known = [&](const Node& operand) { return value_of(operand); };
    switch (node.op) {
      case Op::constant:
      case Op::number: {
        const int place = context_.argument_of(node);
        return place < 0 ? b_.constant(node.type, node.bits) : operands_.number(place, node.type);
      }
      case Op::read: return memory_.read(node);
      case Op::require: return known(*node.operands[0]);
      case Op::step_index: return operands_.step_index(step_count_);
      case Op::item_id: return launch_.item_ids[node.bits];
      case Op::group_id: return launch_.group_ids[node.bits];
      case Op::has_warps: return b_.boolean(width_ == 1 && context_.target.has_shuffles());
      default: break;
    }
    if (!is_elementwise(node.op)) internal_error("a value is used where it is not defined");
    if (const auto fused = fused_product(node, context_)) {
      const auto negate = [&](Value value) { return b_.apply(Op::negate, node.type, {value}); };
      const auto& factors = node.operands[fused->operand]->operands;
      const Node& addend = *node.operands[1 - fused->operand];
      const auto [a, b, c] =
          fma_operands(*fused, {known(*factors[0]), known(*factors[1]), known(addend)}, negate);
      return b_.apply(Op::fma, node.type, {a, b, c});
    }
    Values operands;
    for (const NodeRef& operand : node.operands) operands.push_back(known(*operand));
    return b_.apply(node.op, node.type, std::move(operands), node.op == Op::add ? 0 : node.bits);
  }

  /// A value first computed inside a branch is computed again after it.
  Value value_of(const Node& root) {
    const auto is_known = [&](const Node& node) {
      const auto found = values_.find(&node);
      return found != values_.end() && b_.is_visible(found->second);
    };
    visit_operands_first(root, is_known, [&](const Node& node) {
      const Value value = compute(node);
      values_[&node] = value;
    });
    return values_.at(&root);
  }

  void evaluate(const Node& node, Value mask) {
    const auto known = [&](const Node& each) { return value_of(each); };
    Values operands;
    for (const NodeRef& operand : node.operands) operands.push_back(known(*operand));
    const Value value = checks_.evaluate(node, operands, mask, line_, known);
    values_[&node] = value;
  }

  /// The value of a condition or of a loop's bound.
  Value checked_value_of(const Node& node, Value mask) {
    const Value value = value_of(node);
    checks_.check_use(node, mask, line_, [&](const Node& each) { return value_of(each); });
    return value;
  }

  void emit_action(const Action& action, Value mask) {
    switch (action.kind) {
      case Action::Kind::evaluate: return evaluate(*action.node, mask);
      case Action::Kind::branch: return emit_branch(action, mask);
      case Action::Kind::loop: return checks_.around_loop(action, [&] { emit_loop(action, mask); });
      case Action::Kind::jump: return emit_jump(action.jump, mask);
    }
  }

  /// `may_break` says that the actions end a loop of one round.
  void emit(std::span<const Action> actions, Value mask, bool may_break = false) {
    const ItemChecks::Scope scope(checks_);
    const Where outer = line_;
    Where line;
    for (std::size_t next = 0; next < actions.size(); ++next) {
      const Action& action = actions[next];
      // A run of loads belongs to one statement.
      if (next == 0 || !is_load(actions[next - 1])) {
        line = line_of_first(actions.subspan(next), outer);
        checks_.expect(actions.subspan(next));
      }
      line_ = line;
      emit_action(action, mask);
      line_ = outer;
      if (action.kind == Action::Kind::jump) return;
      if (!masks_jumps_ || !jumps_out({&action, 1})) continue;
      mask = b_.both(mask, b_.get(frames_.back().in_body));
      if (!may_break) return emit_remainder(actions.subspan(next + 1), mask);
      break_unless_any(mask);
    }
  }

  /// What follows a jump that some lanes may have taken. Each such branch lies inside the last, so
  /// after a few the rest share one loop.
  void emit_remainder(std::span<const Action> actions, Value mask) {
    if (++nested_remainders_ <= max_nested_remainders) {
      emit_masked(actions, mask);
    } else if (!actions.empty()) {
      b_.loop([&] {
        break_unless_any(mask);
        emit(actions, mask, true);
        b_.jump(Jump::break_loop);
      });
    }
    --nested_remainders_;
  }

  void break_unless_any(Value mask) {
    b_.branch(b_.negation(b_.any_lane(mask)), [&] { b_.jump(Jump::break_loop); });
  }

  void emit_masked(std::span<const Action> actions, Value mask) {
    if (actions.empty()) return;
    b_.branch(b_.any_lane(mask),
              [&] { emit(actions, b_[mask].lanes > 1 ? mask : b_.boolean(true)); });
  }

  void emit_branch(const Action& action, Value mask) {
    const Value condition = checked_value_of(*action.node, mask);
    const bool is_uniform = b_[condition].lanes == 1;
    const auto emit_arm = [&](const Actions& arm, bool holds) {
      const ItemChecks::Scope scope(checks_);
      checks_.learn(condition, holds);
      if (is_uniform) return emit(arm, mask);
      emit_masked(arm, b_.both(mask, holds ? condition : b_.negation(condition)));
    };
    const auto taken = [&] { emit_arm(action.body, true); };
    const auto not_taken = [&] { emit_arm(action.otherwise, false); };
    if (is_uniform) {
      b_.branch(condition, taken, not_taken);
    } else {
      taken();
      not_taken();
    }
    if (!action.body.empty() && action.body.back().kind == Action::Kind::jump)
      checks_.learn(condition, false);
  }

  void emit_jump(Jump jump, Value mask) {
    if (!masks_jumps_) return b_.jump(jump);
    const auto clear = [&](int variable) {
      b_.set(variable, b_.both(b_.get(variable), b_.negation(mask)));
    };
    const std::size_t outermost = jump == Jump::return_item ? 0 : frames_.size() - 1;
    for (const Frame& frame : std::span(frames_).subspan(outermost)) {
      clear(frame.in_body);
      if (jump != Jump::continue_loop && frame.running != frame.in_body) clear(frame.running);
    }
  }

  void emit_loop(const Action& action, Value mask) {
    Values bounds;
    for (std::size_t k = 0; action.node && k < action.node->operands.size(); ++k)
      bounds.push_back(checked_value_of(*action.node->operands[k], mask));
    const bool is_uniform = std::ranges::all_of(bounds, [&](Value v) { return b_[v].lanes == 1; });
    const bool is_masked = masks_jumps_ && (!is_uniform || jumps_out(action.body));
    const int running = is_masked ? b_.declare("running", width_, mask) : -1;
    const auto pass = [&] {
      is_masked ? emit_pass(action.body, running) : emit(action.body, mask);
    };
    if (!action.node) return b_.loop(pass);
    if (is_uniform) {
      return b_.loop(bounds[0], bounds[1], bounds[2], "j", [&](Value counter) {
        values_[action.node.get()] = counter;
        pass();
      });
    }
    const Value end = bounds[1], step = bounds[2];
    const int counter = b_.declare("j", width_, bounds[0]);
    b_.loop([&] {
      const Value at = values_[action.node.get()] = b_.get(counter);
      const auto heads_for = [&](Value low, Value high, Value from, Value to) {
        const Value has_direction = b_.apply(Op::less, low, high);
        return b_.both(has_direction, b_.apply(Op::less, from, to));
      };
      const Value rises = heads_for(b_.index(0), step, at, end);
      const Value goes_on = b_.apply(Op::bit_or, rises, heads_for(step, b_.index(0), end, at));
      b_.set(running, b_.both(b_.get(running), goes_on));
      pass();
      b_.set(counter, b_.apply(Op::add, at, step));
    });
  }

  void emit_pass(const Actions& body, int running) {
    const Value mask = b_.get(running);
    break_unless_any(mask);
    frames_.push_back({running, b_.declare("active", width_, mask)});
    emit(body, mask);
    frames_.pop_back();
  }

  const ItemKernel& kernel_;
  const ItemPart* part_;
  StepCount step_count_;
  const Context& context_;
  int width_;
  /// A jump clears the item's flag, so that it still comes to each fence; see ir/barriers.hpp.
  bool masks_jumps_;
  Builder b_;
  KernelOperands operands_;
  ItemMemory memory_;
  ItemLaunch launch_;
  std::unordered_map<const Node*, Value> values_;
  std::vector<Frame> frames_;
  int nested_remainders_ = 0;
  ItemChecks checks_;
  Where line_;  // of the action in hand
};

}  // namespace

Kernel lower_items(const StepGraph& graph, const GraphNode& node, const Slots& slots,
                   const Shadows& shadows, const Context& context) {
  // Amounts are a whole-field expression, whose subscripts never leave the memory.
  Context guarded = context;
  if (node.items->handover) guarded.options.unchecked = false;
  GraphNode own = node;
  if (node.part) own.items = &node.part->kernel;
  ItemKernel for_a_pass;
  if (node.steps > 1) {
    own.items = &(for_a_pass = *node.items);
    for_a_pass.counts[1] = make_constant(Type::i64, Number(node.steps));
  }
  for (int width = std::max(context.options.vector_width, 1);; width /= 2) {
    ItemLowering lowering(graph, own, width, slots, shadows, guarded);
    Kernel lowered = lowering.lower(node.where);
    if (width > 1 && !lowering.lanes_fit_private_memory()) continue;
    if (width < context.options.vector_width) {
      lowered.notes.emplace_back("Narrower than asked: its private arrays would not fit.");
    }
    return lowered;
  }
}

}  // namespace heddle::detail
