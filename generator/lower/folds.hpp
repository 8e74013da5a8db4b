// Brings a coordinate back into its grid. Each costs nothing where its range shows that it is
// there.
#pragma once

#include "generator/graph/access.hpp"
#include "generator/ir/builder.hpp"

namespace heddle::detail {

Value clamp(Builder& builder, Value value, Range range);
Value fold(Builder& builder, Value coordinate, std::int64_t extent, std::array<Fold, 2> folds);

}  // namespace heddle::detail
