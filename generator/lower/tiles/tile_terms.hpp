// Evaluates a cascade's terms for one vector of cells in each of an item's rows.
#pragma once

#include "generator/lower/checks/reporter.hpp"
#include "generator/lower/vector_access.hpp"
#include "generator/schedule/tiles.hpp"

namespace heddle::detail {

class TileTerms {
 public:
  /// With `by_lane`, a choice by coordinates is made for each lane, so that the lanes which cannot
  /// meet an edge make none.
  TileTerms(Builder& builder, KernelOperands& operands, const Cascade& cascade, int width,
            bool by_lane, const Context& context);

  /// Says that the items take so many rows each, of tiles that lie like this along y. A row that is
  /// never at an edge then makes no choice there.
  void set_rows(const TileAxis& y, int rows) { y_ = &y, rows_an_item_ = rows; }
  /// Makes that row the present one. Its terms keep their values meanwhile.
  void use_row(int row);
  /// The coordinates may lie beyond the domain.
  void move_to(Value x, Value y, Value z);
  /// `source` gives each read that is not of memory.
  void evaluate(std::span<const TermId> terms, Callback<Value(TermId)> source);
  Value operator[](TermId term) const { return row_->values[term]; }
  void set(TermId term, Value value);
  /// Within the domain, of a vector that does not wrap round in its middle.
  const Position& position() const { return row_->position; }
  /// Whether any of the vector's cells lies in the box.
  Value touches(const Box& box);
  /// Whether a listed cell may lie in the patch that starts here. The list's box lies at `box`.
  Value is_marked(const Box& box, const ListedCells& listed);

  /// Of a part whose terms have been evaluated, for the cells that the item `owns`.
  void check_and_emit(const Cascade::Part& part, Callback<Value()> owns);

  Value first_lane() { return b_.apply(Op::equal, b_.ramp(b_.index(0), 1, width_), b_.index(0)); }
  VectorAccess& vectors() { return vector_access_; }

 private:
  struct Row {
    /// The vector's place inside the domain.
    Position position{};
    /// If the vector may wrap round in its middle, the coordinate of each lane.
    Values wrapped_x = {};
    Values values = {};
    /// For the terms that depend on x and on no data, each lane's value.
    std::vector<Values> lanes = {};
  };

  Value into_domain(Value coordinate, int axis, std::int64_t unit);
  Value lane_of(TermId term, int lane);
  Value load(const Access& input);
  Value gather(const Term& term);
  Value coordinate(int axis, Values& lanes);
  Value choose_by_lane(const Term& select);
  Value evaluate(TermId id, Callback<Value(TermId)> source);
  bool is_never_this_row(const Term& test) const;
  void emit(const Cascade::Emission& emission, Value owns);

  Builder& b_;
  KernelOperands& operands_;
  const Cascade& cascade_;
  int width_;
  bool by_lane_;
  Reporter reporter_;
  Schedule vectors_, elements_;
  VectorAccess vector_access_, element_access_;
  std::map<int, Row> rows_;
  Row* row_ = nullptr;
  int row_number_ = 0, rows_an_item_ = 1;
  const TileAxis* y_ = nullptr;
};

}  // namespace heddle::detail
