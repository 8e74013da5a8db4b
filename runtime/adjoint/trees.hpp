// Turns the terms of a value graph back into trees, for the Program that is being recorded.
#pragma once

#include "generator/graph/term_walk.hpp"
#include "runtime/adjoint/own_fields.hpp"
#include "runtime/program/step_counts.hpp"

namespace heddle::detail::autodiff {

/// The cells over which a tree is made. Its first is the first of the term's operation.
struct Frame {
  Shape shape;
  std::uint8_t wraps = 0;
};
inline Frame frame_of(const Operation& operation) { return {operation.shape, operation.wraps}; }

/// A backward run counts up like any other, and means this less its count.
inline constexpr std::int64_t last_step_number = max_step_count;

class Trees {
 public:
  Trees(const ValueGraph& graph, const OwnFields& fields, bool runs_backwards)
      : graph_(graph), fields_(fields), runs_backwards_(runs_backwards) {}

  /// The value, or its derivative, is what the whole field holds at this point of the Program.
  void place(ValueId value, ViewRef field);
  /// The same for a term, which is then not computed. It must come before any tree is made.
  void place_term(TermId term, ViewRef field);
  const ViewRef& field_of(ValueId value) const { return sources_.at(value).field; }

  NodeRef of(TermId term, const Frame& frame);
  /// The same values, in a tree that has the shape even if they are all one.
  NodeRef shaped(const NodeRef& tree, const Shape& shape) const;

 private:
  struct Source {
    ViewRef field;
    std::uint64_t time = 0;
  };
  struct Made {
    TermWalk walk;
    std::vector<NodeRef> trees;
  };

  NodeRef tree_for(TermId id, const Frame& frame, const std::vector<NodeRef>& trees) const;
  NodeRef read(const Access& access, const Frame& frame) const;
  NodeRef read(const Source& source, const std::array<AxisMap, max_rank>& axes,
               const Frame& frame) const;
  NodeRef gather(ValueId value, std::span<const NodeRef> subscripts) const;
  NodeRef coordinate(int axis, const Frame& frame) const;

  const ValueGraph& graph_;
  const OwnFields& fields_;
  bool runs_backwards_;
  std::map<ValueId, Source> sources_;
  std::map<TermId, Source> stored_terms_;
  std::map<std::tuple<int, Coordinates, std::uint8_t>, Made> frames_;
};

}  // namespace heddle::detail::autodiff
