#pragma once

#include "elements/statement.hpp"

namespace heddle::detail::autodiff {

/// Whether the statement is a call that the host follows, so that it ends a segment.
bool ends_segment(const Statement& statement);

/// The same statements, with a copy of each field that an expression needs from before it changed,
/// in a later segment. The originals must outlive the result.
std::vector<Statement> with_snapshots(std::span<const Statement> statements);

}  // namespace heddle::detail::autodiff
