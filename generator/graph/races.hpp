// Races that a kernel's indices show before it runs.
#pragma once

#include "elements/statement.hpp"

namespace heddle::detail {

/// The user's stores to fields and local arrays, but for memory that each item only touches at its
/// own ids.
std::vector<const Node*> stores_that_may_race(const ItemKernel& kernel);

/// Follows a few items as far as ids and host numbers decide what they do. Throws if one writes an
/// element that another touches in no order with it, so it never refuses a kernel with no race.
void refuse_races(const ItemKernel& kernel, Where where);

}  // namespace heddle::detail
