#pragma once

#include "runtime/transforms/library_call.hpp"

namespace heddle::detail::transforms {

/// Dense cells for the statements that are made while it lives. The transforms of one Program take
/// turns with the same memory.
class WorkField {
 public:
  WorkField(const Device& device, Type type, int parts, const Shape& shape);
  const Parts& parts() const { return parts_; }

 private:
  Parts parts_;
  std::shared_ptr<int> lease_ = std::make_shared<int>();
};

}  // namespace heddle::detail::transforms
