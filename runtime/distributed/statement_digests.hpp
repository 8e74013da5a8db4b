// What the user has passed to statements, as digests that ranks can compare.
#pragma once

#include "elements/inventory.hpp"
#include "runtime/distributed/ranks.hpp"

namespace heddle::detail {

class StatementDigests {
 public:
  explicit StatementDigests(std::span<const Statement> statements);

  /// Of all that is fixed in the statements.
  std::uint64_t digest() const;
  bool uses_step_index() const { return uses_step_index_; }
  /// The same for each statement and each kind of thing, so that an error can say which.
  void note_statements(Ranks& ranks) const;
  /// What the Scalars that they read hold now.
  void note_scalars(Ranks& ranks) const;
  /// For statements of Scalars alone, which need no other rank. What they write is compared only
  /// when it reaches a field.
  void run_on_scalars(Ranks& ranks, Callback<void()> run) const;

 private:
  class Walk;
  enum Kind : std::uint8_t { numbers, views, boundaries, tables, form, kinds };

  std::span<const Statement> statements_;
  std::vector<std::array<std::uint64_t, kinds>> digests_;  // for each statement
  std::vector<GridRef> scalars_;
  bool uses_step_index_ = false;
};

}  // namespace heddle::detail
