#pragma once

#include <acl/aclElementBase.h>

namespace acl {

/// The work-item's index, a `uint`.
class Index : public ElementBase {
 public:
  Index(unsigned int size = 0) : ElementBase(detail::index_formula(size)) {}
};

}  // namespace acl
