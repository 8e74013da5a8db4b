// Keeps in registers what a marching work-item would load again at its next step.
#pragma once

#include <map>

#include "generator/lower/vector_access.hpp"

namespace heddle::detail {

class Windows {
 public:
  Windows(Builder& builder, KernelOperands& operands, VectorAccess& cells, int axis)
      : builder_(builder), operands_(operands), cells_(cells), axis_(axis) {}

  /// Before the loop: notes a piece that each step will load.
  void note(const Piece& piece, const Position& first_step);
  /// Still before the loop: loads what the first step finds in registers.
  void prime(const Position& first_step);
  /// At the start of a step: loads what is new.
  void lead(const Position& position);
  /// The piece, or `no_value` if no window holds it.
  Value find(const Piece& piece, const Position& position);
  /// At the end of a step.
  void advance();

 private:
  /// Pieces of one column differ only in their offset.
  struct Column {
    int memory;
    Value index;  // apart from the marching axis
    int lanes;
    std::ptrdiff_t grid_axis;   // two slices may march along different ones
    std::array<Fold, 2> folds;  // a recomputed read has those of the field that it stands for

    auto operator<=>(const Column&) const = default;
  };
  struct Window {
    Piece piece;
    std::int64_t own_offset = 0;  // of `piece`
    Range offsets;
    int uses = 0;
    std::vector<int> variables;  // for all offsets but the highest
    std::vector<Value> values;   // for all offsets, in this step
  };

  /// The origin of the one axis of the grid that moves a cell at each step, if there is one.
  std::optional<std::int64_t> offset_of(const Access& access) const;
  Column column_of(const Piece& piece, const Position& position);
  Value load(const Window& window, Position position, std::int64_t offset);

  Builder& builder_;
  KernelOperands& operands_;
  VectorAccess& cells_;
  int axis_;
  std::map<Column, Window> windows_;
};

}  // namespace heddle::detail
