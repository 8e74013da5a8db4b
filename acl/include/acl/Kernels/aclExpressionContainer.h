#pragma once

#include <acl/aclTypes.h>

#include <acl/cl.hpp>
#include <vector>

namespace acl {

/// Statements of one size on one device.
class ExpressionContainer {
 public:
  void addExpression(Element statement);
  unsigned int getSize() const { return size; }
  CommandQueue getQueue() const { return queue; }

  std::vector<Element> expression;

 protected:
  unsigned int size = 0;
  CommandQueue queue;
};

}  // namespace acl
