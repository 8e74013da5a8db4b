// Adds element trees to a formula. Each node is visited once for each total shift above it.
#pragma once

#include "generator/context.hpp"
#include "generator/graph/formula.hpp"

namespace heddle::detail {

class Flattener {
 public:
  explicit Flattener(const Context& context) : context_(context) {}

  /// The version of a grid that a read node sees.
  using VersionSeen = Callback<Version(const Node&, const Grid&)>;
  /// Every call must pass the same formula.
  TermId flatten(Formula& formula, const Node& root, VersionSeen seen, Where where);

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
  TermId compute(Formula& formula, const Shifted& shifted, const TermIds& operands) const;

  const Context& context_;
  std::unordered_map<Shifted, TermId, Hash> terms_;  // of the nodes that may be met again
};

}  // namespace heddle::detail
