#include "generator/lower/operands.hpp"

#include <fmt/core.h>

#include "generator/graph/gathers.hpp"
#include "generator/lower/block_index.hpp"
#include "generator/print/names.hpp"

namespace heddle::detail {

const std::string& KernelOperands::name_of(const Grid& grid) {
  const auto [entry, is_new] = names_.try_emplace(&grid);
  if (is_new) {
    const char letter = grid.shape.rank == 0 ? 's' : 'f';
    entry->second = grid.name.empty() ? fmt::format("{}{}", letter, names_.size() - 1)
                                      : identifier_for(grid.name);
  }
  return entry->second;
}

int KernelOperands::memory(const Access& access, bool is_written, std::string_view name_suffix) {
  const Key key = key_of(access);
  const auto [entry, is_new] = memories_.try_emplace(key, -1);
  if (is_new) {
    entry->second = builder_.add_memory({.type = bits_type(access.placement.type),
                                         .name = name_of(*access.grid) + std::string(name_suffix),
                                         .argument = {Argument::Kind::slot, key.first},
                                         .alignment = access.grid->layout.base_alignment,
                                         .written = is_written});
  }
  return entry->second;
}

Value KernelOperands::coordinate(const Access& access, int axis, std::span<const Value> cell) {
  const auto [source, origin, step] = access.placement.axes[axis];
  return source < 0 ? builder_.index(origin)
                    : builder_.plus(builder_.times(cell[source], step), origin);
}

Value KernelOperands::element_index(const Access& access, std::span<const Value> coordinates) {
  const Grid& grid = *access.grid;
  const int size = size_of(access.placement.type);
  const std::int64_t per_cell = grid.cell_bytes / size;
  Value index = builder_.index(0);
  for (int axis = grid.shape.rank; axis-- > 0;) {
    if (coordinates[axis] == no_value) continue;
    const Value place = axis == 0 && grid.layout.is_blocked()
                            ? BlockIndex(builder_, grid.layout.blocks).slot_of(coordinates[0])
                            : coordinates[axis];
    const Value term = builder_.times(place, grid.layout.strides[axis] * per_cell);
    index = builder_.apply(Op::add, index, term);
  }
  return builder_.plus(index, grid.layout.offset * per_cell + access.placement.byte_offset / size);
}

Value KernelOperands::first_element(const Access& access) {
  std::array<Value, max_rank> cell{};
  for (int axis = 0; axis < max_rank; ++axis)
    cell[axis] = builder_.index(access.placement.axes[axis].origin);
  return element_index(access, cell);
}

int KernelOperands::memory_of(const Scratch& table, Type held) {
  const auto [entry, is_new] = tables_.try_emplace(&table, -1);
  if (is_new) {
    entry->second = builder_.add_memory({.space = Space::table,
                                         .type = held,
                                         .name = "table",
                                         .size = table.size,
                                         .entries = table.entries});
    table_bytes_ += table.size * size_of(held);
  }
  return entry->second;
}

Value KernelOperands::gather(const Formula& formula, const Term& load, Values elements) {
  const Scratch* table = table_of(load);
  const Access* field = table == nullptr ? &formula.access(load.operands[0]) : nullptr;
  const int from = field != nullptr ? memory(*field) : memory_of(*table, load.type);
  const Value first = field != nullptr ? first_element(*field) : builder_.index(0);
  for (Value& lane : elements) lane = builder_.load(from, builder_.apply(Op::add, first, lane));
  return builder_.compose(elements);
}

Value KernelOperands::number(int place, Type type) {
  const Type passed = bits_type(type);
  Value value = no_value;
  if (std::ssize(context_.numbers) <= max_number_arguments) {
    value = builder_.argument({Argument::Kind::number, place}, passed, fmt::format("c{}", place));
  } else {
    if (number_table_ < 0) {
      number_table_ = builder_.add_memory({.type = Type::u64,
                                           .name = "numbers",
                                           .argument = {Argument::Kind::number_table},
                                           .is_invariant = true});
    }
    const Value bits = builder_.load(number_table_, builder_.index(place));
    value = builder_.apply(Op::bit_cast, passed,
                           {builder_.convert(integer_type(size_of(passed), false), bits)});
  }
  return builder_.decode(value, type);
}

Value KernelOperands::evaluate(const Formula& formula, const Term& term, Values operands) {
  switch (term.op) {
    case Op::shift:
      return builder_.index(formula.access(term.operands[0]).stride(static_cast<int>(term.bits)));
    case Op::constant: return builder_.constant(term.type, term.bits);
    case Op::number: return number(static_cast<int>(term.bits), term.type);
    case Op::step_index:
      return term.bits == 0 ? step_index() : lead_of(static_cast<int>(term.bits));
    default: return builder_.apply(term.op, term.type, std::move(operands), term.bits);
  }
}

Value KernelOperands::lead_of(int program) {
  constexpr std::int64_t most = std::int64_t{1} << 61;
  const Value lead = builder_.argument({Argument::Kind::step_index, program}, Type::i64,
                                       fmt::format("lead{}", program));
  return builder_.assume(lead, {-most, most});
}

Value KernelOperands::step_index(const StepCount& count) {
  Builder& b = builder_;
  // Leaves room for arithmetic that is known not to overflow; no run lasts that long.
  Value step = b.assume(b.argument({Argument::Kind::step_index}, Type::i64, "step_index"),
                        {0, std::int64_t{1} << 53});
  if (step_in_pass_ != no_value) step = b.apply(Op::add, step, step_in_pass_);
  if (count.program == 0) return step;
  const Value scaled = b.times(step, count.rate);
  return b.apply(Op::max, b.plus(b.apply(Op::add, scaled, lead_of(count.program)), count.offset),
                 b.index(0));
}

}  // namespace heddle::detail
