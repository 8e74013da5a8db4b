// Loads and stores the vector of cells that a work-item is at.
#pragma once

#include "generator/lower/operands.hpp"
#include "generator/schedule/work_items.hpp"

namespace heddle::detail {

/// Along each axis of the sweep. Along x it is that of the first lane: a multiple of the width.
using Position = std::array<Value, max_rank>;

/// Part of a row, as one load: a vector or a single element.
struct Piece {
  const Access* access = nullptr;
  Value x = no_value;  // the grid's coordinate, already folded
  int lanes = 1;
  bool aligned = false;
};

/// May supply a piece from a register. It returns `no_value` if it cannot.
using PieceSource = Callback<Value(const Piece&)>;
inline constexpr auto from_memory = [](const Piece& /*piece*/) { return no_value; };

class VectorAccess {
 public:
  VectorAccess(Builder& builder, KernelOperands& operands, const Schedule& schedule,
               const Options& options)
      : builder_(builder), operands_(operands), schedule_(schedule), options_(options) {}

  /// A vector whose lanes inside `box` have the access's values. Every load stays inside the grid.
  Value load(const Access& access, const Position& position, const Box& box,
             PieceSource load_piece);
  Value load(const Piece& piece, const Position& position);
  /// The index of a piece, leaving out the grid's axes that follow axis `without` of the sweep.
  Value index_of(const Piece& piece, const Position& position, int without = -1);

  /// Stores the lanes that are inside `box`.
  void store(std::span<const std::pair<const Access*, Value>> values, const Position& position,
             const Box& box);
  /// Other reads of the kernel, whose vectors cost nothing more.
  std::span<const Sweep::Read> siblings;

  /// A mask of the lanes inside `box`.
  Value is_inside(const Position& position, const Box& box);

 private:
  /// The positions of the first lane at which `lane` is inside `cells`.
  Range positions_with(Value x, int lane, Interval cells) const;
  Value coordinate(const Access& access, int axis, const Position& position);
  Position at_lane(Position position, int lane);
  Value rows_inside(const Position& position, const Box& box);
  bool is_loaded_anyway(const Access& access, std::int64_t start) const;
  Value whole_vector(const Access& access, Value x, PieceSource load_piece);
  void take_from_aligned(const Access& access, Value x, Interval cells, Values& lanes,
                         PieceSource load_piece);
  Value load_only_inside(const Access& access, const Position& position, const Box& box);

  Builder& builder_;
  KernelOperands& operands_;
  const Schedule& schedule_;
  const Options& options_;
};

}  // namespace heddle::detail
