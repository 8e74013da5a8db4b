// The inverse of a uniform operator, by the cosine, sine or Hartley transform along each axis but
// the last, whose lines are solved between them. Each takes one pass over memory.
#pragma once

#include "runtime/poisson/inverse.hpp"
#include "runtime/poisson/lines.hpp"

namespace heddle::detail::algorithms::poisson {

class FastTransforms final : public Inverse {
 public:
  /// On one GPU, where the waves of each axis are known and its length suits a group.
  static bool suits(const Operator& op);
  /// Submits the statements that fill its tables.
  FastTransforms(const Operator& op, Where where);

  void run(const ViewRef& target, const ViewRef& source, const ViewRef& is_wanted) const override;
  /// A coefficient of 0 could make more lines singular.
  bool needs_no_check() const override { return op_.faces.empty(); }

 private:
  struct Waves {
    int axis = 0;
    LinePlan plan;
    bool wraps = false;
    /// The low face is a Dirichlet one. Alternating signs then make it a mirror.
    bool alternates = false;
    /// So is one face and not the other, and the waves have an odd number of quarters.
    bool is_mixed = false;
    PhasorTable roots = {}, before = {}, after = {};
    ViewRef eigenvalues = {};
  };
  class Pass;

  void fill_tables(Waves& waves) const;
  Value leak_of(const Values& wave) const;
  void remove_free_mean() const;

  std::vector<Waves> axes_;  // those before the last, with more than one cell
};

}  // namespace heddle::detail::algorithms::poisson
