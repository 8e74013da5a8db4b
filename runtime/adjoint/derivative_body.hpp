// Records the derivative of a segment: first the values that it computes again, and then the way
// forwards or backwards.
#pragma once

#include "generator/adjoint/linearise.hpp"
#include "generator/adjoint/tape_choice.hpp"
#include "runtime/adjoint/derived_program.hpp"
#include "runtime/adjoint/scatter.hpp"
#include "runtime/adjoint/trees.hpp"

namespace heddle::detail::autodiff {

class DerivativeBody {
 public:
  /// `tape` has a field for each stored value, and then for each stored term. Work that is the same
  /// for all steps of a run is added to `preparations`.
  DerivativeBody(const ValueGraph& values, const TapeChoice& choice, std::span<const ViewRef> tape,
                 OwnFields& own, bool runs_backwards, std::vector<ProgramRef>& preparations);
  /// For a part of the outer one's graph, whose wanted values that has.
  DerivativeBody(const ValueGraph& part, const DerivativeBody& outer,
                 std::span<const ValueId> wanted, const OwnFields& own, bool runs_backwards);

  /// The field for that member's derivative. It belongs to the body unless later ones need it.
  const ViewRef& home(MemberId member);
  /// Makes the field hold the operation's result, if it holds what the operation keeps. `value`
  /// stands for the operation's own.
  void apply(const Operation& operation, const ViewRef& field, const NodeRef& value);
  /// Gives new fields with the derivatives of a map's results from those of its sources, or the
  /// reverse. A null field stands for 0.
  std::vector<ViewRef> apply_map(const Operation& map, std::vector<ViewRef> from,
                                 bool is_transposed);
  /// Of the cells that each list of subscripts means in a field of that shape.
  SortedCells sorted(const Shape& field, std::span<const std::vector<TermId>> layers,
                     TermId condition, const Frame& frame, Where where);
  NodeRef place_of(const Operation& scatter);

  const ValueGraph& graph;
  const OwnFields& fields;
  Trees trees;

 private:
  ViewRef constant_field(ValueId value, OwnFields& own);
  void recompute(ValueId value);

  const TapeChoice& choice_;
  std::vector<ProgramRef>& preparations_;
  std::map<MemberId, ViewRef> homes_;
};

void record_forward(DerivativeBody& body, const Activity& activity, std::span<const TermId> terms);
void record_backward(DerivativeBody& body, const Activity& activity,
                     std::span<const BackwardGroup> groups);

}  // namespace heddle::detail::autodiff
