// The blocks of the kernel that this thread is recording. Each has a number that no other has.
#pragma once

#include <heddle/elements/operand.hpp>

namespace heddle::detail {

/// Drivers give up at 256 nested brackets, and a masked block opens up to three.
inline constexpr std::size_t max_nesting = 64;

/// Opens a block for as long as it lives.
class OpenScope {
 public:
  explicit OpenScope(Where where);
  ~OpenScope();
  OpenScope(const OpenScope&) = delete;
  OpenScope& operator=(const OpenScope&) = delete;
};

/// Throws unless `scope` is 0 or still open.
void check_in_scope(std::uint64_t scope, Where where = {});

}  // namespace heddle::detail
