#pragma once

#include <stdexcept>

namespace heddle {

/// The base of everything that Heddle throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace heddle
