// Adds element trees to a formula. Each node is visited once for each total shift above it.
#pragma once

#include "generator/context.hpp"
#include "generator/graph/formula.hpp"
#include "generator/graph/history.hpp"

namespace heddle::detail {

class Flattener {
 public:
  Flattener(const Context& context, const History& history)
      : context_(context), history_(history) {}

  /// Every call must pass the same formula. `bits_at` gives the bits that an access reads.
  TermId flatten(Formula& formula, const Node& root, Callback<TermId(const Access&)> bits_at,
                 Where where);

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
  const History& history_;
  std::unordered_map<Shifted, TermId, Hash> terms_;  // of the nodes that may be met again
  std::size_t visits_ = 0;
};

}  // namespace heddle::detail
