#pragma once

#include <stdexcept>

namespace heddle {

/// The base of everything that Heddle throws for a fault of its input or surroundings.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A fault in Heddle itself. It is no Error, so that nothing takes it for a refusal and carries on.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace heddle
