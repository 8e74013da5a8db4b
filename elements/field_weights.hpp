// Reads trees as sums: how much of each field a node holds where all fields are uniform.
#pragma once

#include <boost/container/static_vector.hpp>
#include <unordered_map>

#include "elements/node.hpp"

namespace heddle::detail {

struct FieldWeight {
  const View* field = nullptr;
  double weight = 0;
  bool has_centre = false;    // some of the weight is on the cell itself
  bool is_unshifted = false;  // all of it is, but for differences
};

bool is_same_field(const View& a, const View& b);
/// Equal for views that are the same field.
std::size_t digest_of(const View& field);
/// Of a node without its operands. For a read it is that of the field.
std::size_t digest_of_leaf(const Node& node);

/// The operands that a node is a sum of, each times something that has no shift in it.
boost::container::static_vector<const Node*, 2> linear_operands(const Node& node);

class FieldWeights {
 public:
  void add(const Node& root);

  /// Null if the weight is 0.
  const FieldWeight* weight_in(const Node& node, const View& field) const;
  /// Of the fields that it holds at the cell itself, the one whose weight is closest to 1; or null.
  const FieldWeight* main_field(const Node& node) const;

  /// Each node once, operands first.
  std::vector<const Node*> order;

 private:
  using Weights = std::vector<FieldWeight>;
  Weights derive(const Node& node) const;

  std::unordered_map<const Node*, Weights> weights_;
  std::unordered_map<const Node*, double> values_;  // of the nodes with no shape
};

}  // namespace heddle::detail
