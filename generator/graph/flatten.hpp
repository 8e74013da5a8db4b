// Adds element trees to a formula. Each node is visited once for each total shift above it.
#pragma once

#include <map>
#include <optional>
#include "generator/context.hpp"
#include "generator/graph/faults.hpp"
#include "generator/graph/shared_values.hpp"
#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

/// The term for a node that does not depend on the cell but through its operands.
TermId term_for(Formula& formula, const Node& node, const TermIds& operands,
                const Context& context);

class Flattener {
 public:
  explicit Flattener(const Context& context) : context_(context) {}

  /// The version of a grid that a read node sees.
  using VersionSeen = Callback<Version(const Node&, const Grid&)>;
  /// Every call must pass the same formula.
  TermId flatten(Formula& formula, const Node& root, VersionSeen seen, Where where);
  /// The same over the value's own cells.
  TermId flatten(Formula& formula, const SharedValue& value, VersionSeen seen, Where where);

  /// Of a tree that has been flattened: one for each view or table that it reads by subscript.
  std::vector<CellCheck> stray_checks(Formula& formula, const Node& root, VersionSeen seen,
                                      Where where);

  void share(SharedValues values);
  /// From now on only these cells of a statement count, or all. The others need no boundary rule.
  void keep_to(const std::optional<Box>& cells);

  /// A tree that is one of these is read from where that is stored.
  SharedValues shared;

 private:
  struct Shifted {
    const Node* node = nullptr;
    Coordinates offsets{};

    bool operator==(const Shifted&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Shifted& shifted) const;
  };

  static Shifted operand_of(const Shifted& user, const Node& operand);
  using Terms = std::unordered_map<Shifted, TermId, Hash>;  // of the nodes that may be met again

  /// With `own`, the cells are those of that shared value.
  TermId expand(Formula& formula, const Shifted& root, const SharedValue* own, VersionSeen seen,
                Where where);
  /// Of what is stored or has been met; or `no_term`.
  TermId known(Formula& formula, const Shifted& shifted, const Terms* terms) const;

  /// `operands` are the node's. It is read at each cell of `cells`.
  TermId subscript(Formula& formula, const Node& node, const TermIds& operands, const Shape& cells,
                   VersionSeen seen);

  struct Subscripts {
    const Node* read = nullptr;
    std::vector<TermId> terms;
  };

  const Context& context_;
  std::optional<Box> used_;
  std::multimap<TermId, Subscripts> may_stray_;  // by the value that they give
  std::map<const void*, Faults> strays_;         // by source
  Terms terms_;
  std::map<Coordinates, Terms> shared_terms_;  // by the extents of their cells
};

}  // namespace heddle::detail
