#pragma once

#include <acl/aclElementBase.h>

namespace acl {

/// It has the value of `Index`, and prints as a vector with a value for each lane.
class IndexExt : public ElementBase {
 public:
  IndexExt(unsigned int size = 0) : ElementBase(detail::lane_index_formula(size)) {}
};

}  // namespace acl
