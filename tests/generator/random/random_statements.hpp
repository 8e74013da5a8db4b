// Makes random statements, which run or are recorded like a user's.
#pragma once

#include <heddle/runtime/program.hpp>

#include "world.hpp"

namespace heddle::oracle {

/// About `count` whole-field statements, with a run of `inner` among them if there is one.
void make_field_statements(Dice& dice, const World& world, int count, const Program* inner);

/// A `for_each` over the world's shape, or a `for_each_group` if it has a group size. It has no
/// races. `shared_values` are expressions without a shape that it may use.
void make_item_kernel(Dice& dice, const World& world, std::vector<NodeRef> shared_values);

}  // namespace heddle::oracle
