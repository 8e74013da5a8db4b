// Cuts a Program's statements where ranks must hear from each other.
#pragma once

#include "elements/statement.hpp"

namespace heddle::detail {

using Segment = std::vector<Statement>;

/// In each segment, all that comes from another rank is there at its start, and no statement uses
/// the result of a reduction. A `for_each` or a call stands alone. Reads count their time from the
/// segment's start, and an older value than that comes from a copy. Every rank calls it together.
std::vector<Segment> cut_into_segments(std::span<const Statement> statements);

}  // namespace heddle::detail
