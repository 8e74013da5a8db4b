#include "generator/lower/windows.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

/// Beyond this, registers held across steps cost more in resident work-items than they save.
constexpr std::int64_t register_bytes = 256;

}  // namespace

std::optional<std::int64_t> Windows::offset_of(const Access& access) const {
  const auto& axes = access.placement.axes;
  const auto* moving = std::ranges::find(axes, axis_, &AxisMap::source);
  if (std::ranges::count(axes, axis_, &AxisMap::source) != 1 || moving->step != 1)
    return std::nullopt;
  return moving->origin;
}

Windows::Column Windows::column_of(const Piece& piece, const Position& position) {
  const Access& access = *piece.access;
  const auto& axes = access.placement.axes;
  const auto grid_axis = std::ranges::find(axes, axis_, &AxisMap::source) - axes.begin();
  return {operands_.memory(access), cells_.index_of(piece, position, axis_), piece.lanes, grid_axis,
          access.folds[grid_axis]};
}

void Windows::note(const Piece& piece, const Position& first_step) {
  const auto offset = offset_of(*piece.access);
  if (!offset || builder_.memory(operands_.memory(*piece.access)).written) return;
  const auto [entry, is_new] = windows_.try_emplace(
      column_of(piece, first_step), Window{piece, *offset, {*offset, *offset}, 0, {}, {}});
  Window& window = entry->second;
  window.offsets = {std::min(window.offsets.low, *offset), std::max(window.offsets.high, *offset)};
  ++window.uses;
}

Value Windows::load(const Window& window, Position position, std::int64_t offset) {
  position[axis_] = builder_.plus(position[axis_], offset - window.own_offset);
  return cells_.load(window.piece, position);
}

void Windows::prime(const Position& first_step) {
  std::int64_t budget = register_bytes;
  for (auto entry = windows_.begin(); entry != windows_.end();) {
    Window& window = entry->second;
    const Access& access = *window.piece.access;
    const std::int64_t held = window.offsets.high - window.offsets.low;
    const std::int64_t bytes = held * window.piece.lanes * size_of(access.placement.type);
    if (held == 0 || held > 2 * std::int64_t{window.uses} || bytes > budget) {
      entry = windows_.erase(entry);
      continue;
    }
    budget -= bytes;
    for (std::int64_t offset = window.offsets.low; offset < window.offsets.high; ++offset) {
      window.variables.push_back(builder_.declare(operands_.name_of(*access.grid) + "_kept",
                                                  window.piece.lanes,
                                                  load(window, first_step, offset)));
    }
    ++entry;
  }
}

void Windows::lead(const Position& position) {
  for (auto& [column, window] : windows_) {
    window.values.clear();
    for (const int variable : window.variables) window.values.push_back(builder_.get(variable));
    window.values.push_back(
        builder_.named(load(window, position, window.offsets.high),
                       operands_.name_of(*window.piece.access->grid) + "_ahead"));
  }
}

Value Windows::find(const Piece& piece, const Position& position) {
  const auto offset = offset_of(*piece.access);
  if (!offset) return no_value;
  const auto found = windows_.find(column_of(piece, position));
  if (found == windows_.end()) return no_value;
  const Window& window = found->second;
  if (*offset < window.offsets.low || *offset > window.offsets.high) return no_value;
  return window.values[*offset - window.offsets.low];
}

void Windows::advance() {
  for (const auto& [column, window] : windows_) {
    for (std::size_t i = 0; i < window.variables.size(); ++i) {
      const bool is_last = i + 1 == window.variables.size();
      builder_.set(window.variables[i],
                   is_last ? window.values.back() : builder_.get(window.variables[i + 1]));
    }
  }
}

}  // namespace heddle::detail
