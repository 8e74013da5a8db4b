#include "generator/lower/item_memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "generator/graph/gathers.hpp"

namespace heddle::detail {

Access ItemMemory::current(const View& view) const { return graph_.edge(node_.operands.at(&view)); }

Value ItemMemory::read(const Node& node) {
  const View& view = **node.view();
  const Access& access = graph_.edge(node_.operands.at(&node));
  const int memory = operands_.memory(access);
  builder_.memory(memory).is_invariant = true;
  const Value bits = builder_.load(memory, builder_.index(0));
  return builder_.decode(builder_.named(bits, operands_.name_of(*access.grid) + "_value"),
                         view.placement.type);
}

int ItemMemory::memory_of(const Scratch& scratch) {
  const auto [entry, is_new] = arrays_.try_emplace(&scratch, -1);
  if (!is_new) return entry->second;
  Memory memory{Space::table, bits_type(held_type(scratch)), "table", 1, scratch.size};
  if (scratch.kind == ScratchKind::table) {
    memory.entries = scratch.entries;
  } else if (scratch.kind == ScratchKind::private_array) {
    memory.space = Space::private_array;
    memory.name = "items";
    memory.size *= width_;
  } else {
    memory.space = Space::local;
    memory.name = "tile";
    memory.size = round_up(scratch.size, width_);
    memory.lanes = context_.options.unaligned ? 1 : width_;
  }
  bytes_[static_cast<std::size_t>(memory.space)] += scratch.size * size_of(memory.type);
  return entry->second = builder_.add_memory(std::move(memory));
}

ItemPart::Cells ItemMemory::cells_of(const Node& node) const {
  if (!node_.part || node.view() == nullptr) return {};
  const auto found = node_.part->views.find(node.view()->get());
  return found != node_.part->views.end() ? found->second : ItemPart::Cells{};
}

std::array<Value, max_rank> ItemMemory::coordinates_of(const Node& node, const Values& operands) {
  Builder& b = builder_;
  const Access access = current(**node.view());
  const Coordinates periods = cells_of(node).periods;
  std::array<Value, max_rank> coordinates{};
  for (int axis = 0; axis < access.grid->shape.rank; ++axis) {
    const Value at = coordinates[axis] = operands_.coordinate(access, axis, operands);
    if (periods[axis] == 0) continue;
    const Value is_low = b.apply(Op::less, at, b.index(0));
    const Value is_high = b.apply(Op::less_equal, b.index(access.grid->shape[axis]), at);
    const Value lowered = b.select(is_high, b.plus(at, -periods[axis]), at);
    coordinates[axis] = b.select(is_low, b.plus(at, periods[axis]), lowered);
  }
  return coordinates;
}

Value ItemMemory::keeps(const Node& node, const Values& operands) {
  Builder& b = builder_;
  Value is_kept = b.boolean(true);
  const std::optional<Box> kept = cells_of(node).kept;
  if (!kept) return is_kept;
  const std::array<Value, max_rank> coordinates = coordinates_of(node, operands);
  for (int axis = 0; axis < current(**node.view()).grid->shape.rank; ++axis) {
    const auto [begin, end] = (*kept)[axis];
    is_kept = b.both(is_kept, b.is_within(coordinates[axis], {begin, end - 1}));
  }
  return is_kept;
}

ItemMemory::Place ItemMemory::place_of(const Node& node, const Values& operands) {
  Builder& b = builder_;
  if (const Scratch* scratch = node.scratch()) {
    Value index = operands[0];
    if (scratch->kind == ScratchKind::private_array) {
      index = b.apply(Op::add, b.times(index, width_), b.ramp(b.index(0), 1, width_));
    }
    return {memory_of(*scratch), index, held_type(*scratch)};
  }
  const View& view = **node.view();
  const Access access = current(view);
  const std::array<Value, max_rank> coordinates = coordinates_of(node, operands);
  const int memory = operands_.memory(access);
  b.memory(memory).is_shared = true;
  return {memory, operands_.element_index(access, coordinates), view.placement.type};
}

std::optional<std::pair<Value, bool>> ItemMemory::as_vector(const Place& place) {
  const auto ramp = builder_.as_ramp(place.index);
  if (!ramp || ramp->stride != 1) return std::nullopt;
  const Memory& memory = builder_.memory(place.memory);
  const Space space = memory.space;
  const bool aligned = (space == Space::global || space == Space::local) &&
                       width_ * size_of(memory.type) <= memory.alignment &&
                       !context_.options.unaligned &&
                       builder_[ramp->base].facts.is_multiple_of(width_);
  if (!aligned || space == Space::global) return std::pair(ramp->base, aligned);
  return std::pair(builder_.apply(Op::divide, ramp->base, builder_.index(width_)), true);
}

Value ItemMemory::load(const Place& place, Value mask, Value fits) {
  Builder& b = builder_;
  const std::string name = b.memory(place.memory).name + "_at";
  const Value zero = b.constant(bits_type(place.stored), 0);
  if (b[place.index].lanes == 1) {
    const Value one = b.named(b.load(place.memory, place.index, 1, false, b.any_lane(fits)), name);
    return b[fits].lanes == 1 ? one : b.select(fits, one, zero);
  }
  mask = b.both(mask, fits);
  const auto gather = [&] {
    Values lanes;
    for (int lane = 0; lane < width_; ++lane) {
      const Value index = b.extract(place.index, lane);
      lanes.push_back(b.load(place.memory, index, 1, false, b.extract(mask, lane)));
    }
    return b.compose(lanes);
  };
  const auto vector = as_vector(place);
  if (!vector) return b.named(gather(), name);
  const auto whole = [&] { return b.load(place.memory, vector->first, width_, vector->second); };
  if (b.literal(mask) == 1) return b.named(whole(), name);
  const int result = b.declare(name, width_, zero);
  b.branch(
      b.all_lanes(mask), [&] { b.set(result, whole()); }, [&] { b.set(result, gather()); });
  return b.get(result);
}

void ItemMemory::store(const Place& place, Value bits, Value mask) {
  Builder& b = builder_;
  if (b[place.index].lanes == 1 && b[bits].lanes == 1)
    return b.store(place.memory, place.index, bits);
  const auto scatter = [&] {
    lane_by_lane(mask, std::nullopt, [&](int lane) {
      const Value index = b.extract(place.index, lane);
      b.store(place.memory, index, b.extract(bits, lane));
      return no_value;
    });
  };
  const auto vector = as_vector(place);
  if (!vector) return scatter();
  const auto whole = [&] { b.store(place.memory, vector->first, bits, width_, vector->second); };
  b.branch(b.all_lanes(mask), whole, scatter);
}

void ItemMemory::assign(const Scratch& scratch, Value value, Value mask) {
  const auto found = variables_.find(&scratch);
  if (found == variables_.end()) {
    const int memory = builder_.declare(fmt::format("v{}", variables_.size()), width_, value);
    variables_.emplace(&scratch, Variable{memory, mask});
    return;
  }
  const auto [memory, declared_under] = found->second;
  builder_.set(memory,
               mask == declared_under ? value : builder_.select(mask, value, builder_.get(memory)));
}

Value ItemMemory::lane_by_lane(Value mask, std::optional<Type> type, Callback<Value(int)> effect) {
  Builder& b = builder_;
  Values results;
  for (int lane = 0; lane < width_; ++lane) {
    const Value is_active = b.extract(mask, lane);
    if (b.literal(is_active) == 1) {
      results.push_back(effect(lane));
    } else if (!type) {
      b.branch(is_active, [&] { effect(lane); });
    } else {
      const int result = b.declare("result", 1, b.constant(*type, 0));
      b.branch(is_active, [&] { b.set(result, effect(lane)); });
      results.push_back(b.get(result));
    }
  }
  return type ? b.compose(results) : no_value;
}

Value ItemMemory::text(const Node& node, const Values& operands, Value mask) {
  const Text& text = node.text();
  const auto for_lane = [&](int lane) {
    KernelText resolved{&text, {}};
    Values holes;
    for (const Text::Hole& hole : text.holes) {
      if (!hole.field) {
        resolved.memories.push_back(-1);
        holes.push_back(builder_.extract(operands[hole.operand], lane));
        continue;
      }
      const Access access = current(*hole.field);
      const Value first = builder_.index(access.placement.axes[0].origin);
      resolved.memories.push_back(operands_.memory(access));
      builder_.memory(resolved.memories.back()).is_shared = true;
      holes.push_back(operands_.element_index(access, {&first, 1}));
    }
    return builder_.text(node.op == Op::print ? Code::print : Code::raw, node.type,
                         std::move(resolved), std::move(holes));
  };
  return lane_by_lane(mask, text.has_result ? std::optional(node.type) : std::nullopt, for_lane);
}

Value ItemMemory::evaluate(const Node& node, const Values& operands, Value mask, Value fits) {
  if (node.op == Op::barrier) {
    builder_.barrier();
    return no_value;
  }
  if (node.op == Op::print || node.op == Op::raw) return text(node, operands, mask);
  if (const Scratch* scratch = node.scratch();
      scratch != nullptr && scratch->kind == ScratchKind::variable) {
    if (node.op == Op::load) return builder_.get(variables_.at(scratch).memory);
    assign(*scratch, operands.back(), mask);
    return no_value;
  }
  const Place place = place_of(node, operands);
  if (node.op == Op::load) {
    const Value value = builder_.decode(load(place, mask, fits), place.stored);
    return builder_[value].type == node.type ? value
                                             : builder_.apply(Op::bit_cast, node.type, {value});
  }
  if (node.op == Op::store) {
    const Op encode = place.stored == Type::f16 ? Op::to_half : Op::convert;
    store(place, builder_.apply(encode, bits_type(place.stored), {operands.back()}), mask);
    return no_value;
  }
  const auto kind = static_cast<AtomicKind>(node.bits);
  return lane_by_lane(mask, node.type, [&](int lane) {
    Values values;
    if (kind == AtomicKind::compare_exchange) {
      values.push_back(builder_.extract(operands[operands.size() - 2], lane));
    }
    values.push_back(builder_.extract(operands.back(), lane));
    return builder_.atomic(kind, place.memory, builder_.extract(place.index, lane), values);
  });
}

}  // namespace heddle::detail
