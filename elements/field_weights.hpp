// Reads trees as sums: how much of each field a node holds where all fields are uniform.
#pragma once

#include <boost/container/static_vector.hpp>
#include <map>
#include <optional>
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
  /// The field of which it may be a new state: where all are uniform, it about equals that one.
  std::optional<FieldWeight> state_of(const Node& node) const;

  /// Made-up values, the same in each cell of a field.
  double uniform_value(const Node& node) const { return facts_.at(&node).uniform; }
  double uniform_value(const View& field) const { return levels_.at(digest_of(field)); }
  /// Whether they are one formula, which may have been written twice.
  bool are_copies(const Node& a, const Node& b) const {
    return facts_.at(&a).digest == facts_.at(&b).digest;
  }

  /// Each node once, operands first.
  std::vector<const Node*> order;

 private:
  using Weights = std::vector<FieldWeight>;
  struct Facts {
    Weights weights;
    double uniform = 0;
    std::size_t digest = 0;
  };

  const Weights& weights_of(const Node& node) const { return facts_.at(&node).weights; }
  Weights derive_weights(const Node& node) const;
  double derive_uniform(const Node& node);

  std::unordered_map<const Node*, Facts> facts_;
  std::unordered_map<std::size_t, double> levels_;  // by the field's digest
  std::map<double, const View*> fields_by_level_;
};

}  // namespace heddle::detail
