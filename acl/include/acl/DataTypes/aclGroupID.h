#pragma once

#include <acl/aclElementBase.h>

namespace acl {

/// The group's index in a `local` kernel, a `uint`.
class GroupID : public ElementBase {
 public:
  GroupID(unsigned int size = 0) : ElementBase(detail::group_id_formula(size)) {}
};

}  // namespace acl
