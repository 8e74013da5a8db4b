// The blocks of the kernel that this thread is recording. Each has a number that no other has.
#pragma once

#include <heddle/elements/operand.hpp>

namespace heddle::detail {

/// Of the user's branches and loops. Drivers give up at 256 nested brackets, and a masked block
/// opens up to three.
inline constexpr std::size_t max_nesting = 64;

/// Opens a block for as long as it lives.
class OpenScope {
 public:
  explicit OpenScope(Where where);
  ~OpenScope();
  OpenScope(const OpenScope&) = delete;
  OpenScope& operator=(const OpenScope&) = delete;
};

/// While it lives, there may be one block more: one that the library opens for itself.
class SpareScope {
 public:
  SpareScope();
  ~SpareScope();
  SpareScope(const SpareScope&) = delete;
  SpareScope& operator=(const SpareScope&) = delete;
};

/// Throws unless `scope` is 0 or still open.
void check_in_scope(std::uint64_t scope, Where where = {});

}  // namespace heddle::detail
