// What becomes of the user's numbers in a floating type: each is rounded once, and none turns
// infinite or, in a kernel's text, 0.
#pragma once

#include <heddle/elements/boundary.hpp>

#include "elements/node.hpp"

namespace heddle::detail {

/// Throws if a host number in `value` overflows its type, or would be baked into a Program as 0.
void check_host_numbers(const Node& value, Where where);

/// `value`, with each host number that goes straight into a `stored` rounded to that type.
NodeRef for_storing(Type stored, NodeRef value);

/// The rule's number as it acts on cells of `stored`. Throws if it does not fit.
Number rule_number(const BoundaryRule& rule, Type stored, Where where = {});

}  // namespace heddle::detail
