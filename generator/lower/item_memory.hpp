// Loads, stores and other effects of a kernel written for one work-item, for a vector of items.
// Each takes a mask of the lanes that are active, of which at least one is.
#pragma once

#include "generator/graph/item_part.hpp"
#include "generator/graph/step_graph.hpp"
#include "generator/lower/operands.hpp"

namespace heddle::detail {

class ItemMemory {
 public:
  ItemMemory(Builder& builder, KernelOperands& operands, const StepGraph& graph,
             const GraphNode& node, const Context& context, int width)
      : builder_(builder),
        operands_(operands),
        graph_(graph),
        node_(node),
        context_(context),
        width_(width) {}

  /// A Scalar, as it was where the expression was written.
  Value read(const Node& node);
  /// A pinned node, given the values of its operands. Returns its value, if it has one. A load
  /// gives 0 and reads nothing where `fits` is false.
  Value evaluate(const Node& node, const Values& operands, Value mask, Value fits);

  struct Place {
    int memory = -1;
    Value index = no_value;
    Type stored = Type::u8;
  };
  Place place_of(const Node& node, const Values& operands);
  /// False where a part of the items leaves the cell to another part.
  Value keeps(const Node& node, const Values& operands);

  /// What the kernel's arrays in this space take, before any padding.
  std::int64_t declared_bytes(Space space) const { return bytes_[static_cast<std::size_t>(space)]; }

 private:
  struct Variable {
    int memory = -1;
    Value declared_under = no_value;  // the mask
  };

  Access current(const View& view) const;
  ItemPart::Cells cells_of(const Node& node) const;
  /// In the grid of the node's edge.
  std::array<Value, max_rank> coordinates_of(const Node& node, const Values& operands);
  int memory_of(const Scratch& scratch);
  /// The index of the first lane, and whether the access is aligned, if the lanes are neighbours.
  std::optional<std::pair<Value, bool>> as_vector(const Place& place);
  Value load(const Place& place, Value mask, Value fits);
  void store(const Place& place, Value bits, Value mask);
  void assign(const Scratch& scratch, Value value, Value mask);
  Value text(const Node& node, const Values& operands, Value mask);
  /// Runs `effect` for each active lane in turn, and gathers its results if `type` is given.
  Value lane_by_lane(Value mask, std::optional<Type> type, Callback<Value(int)> effect);

  Builder& builder_;
  KernelOperands& operands_;
  const StepGraph& graph_;
  const GraphNode& node_;
  const Context& context_;
  int width_;
  std::unordered_map<const Scratch*, int> arrays_;
  std::unordered_map<const Scratch*, Variable> variables_;
  std::array<std::int64_t, 5> bytes_{};
};

}  // namespace heddle::detail
