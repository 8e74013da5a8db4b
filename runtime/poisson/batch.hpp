#pragma once

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms::poisson {

/// A Scalar, which is read anew at each use.
struct Figure {
  ViewRef memory;
  Value operator()() const { return make_read(memory); }
};

/// Statements that take all their values first, and so can share a kernel.
class Batch {
 public:
  Batch(const Device& device, Where where) : device_(device), where_(where) {}

  void set(const ViewRef& target, const Value& value) { all_.push_back({target, value.node()}); }
  /// The first use makes the figure.
  void set(Figure& figure, const Value& value, std::optional<ReductionKind> reduction = {}) {
    if (!figure.memory) figure.memory = make_scalar(device_, value.type());
    all_.push_back({figure.memory, value.node(), reduction});
  }
  void sum(Figure& figure, const Value& value) { set(figure, value, ReductionKind::sum); }
  /// Of a field's cells, or of one value.
  void largest(Figure& figure, const Value& value) {
    if (value.node()->shaped == nullptr) return set(figure, value);
    set(figure, value, ReductionKind::max);
  }
  void submit() { assign(std::exchange(all_, {}), where_); }

 private:
  Device device_;
  Where where_;
  std::vector<Assignment> all_;
};

}  // namespace heddle::detail::algorithms::poisson
