#include "elements/scopes.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

std::atomic<std::uint64_t> last_scope = 0;
// The outside of any kernel, a kernel's body, the user's blocks, and a spare one.
thread_local std::array<std::uint64_t, max_nesting + 3> open_scopes{};
thread_local std::size_t depth = 0;
thread_local bool has_spare = false;

}  // namespace

OpenScope::OpenScope(Where where) {
  if (depth > max_nesting + (has_spare ? 1 : 0))
    fail(where, "branches and loops nest more than {} deep", max_nesting);
  open_scopes[++depth] = ++last_scope;
}

OpenScope::~OpenScope() { --depth; }

SpareScope::SpareScope() { has_spare = true; }

SpareScope::~SpareScope() { has_spare = false; }

std::uint64_t current_scope() noexcept { return open_scopes[depth]; }

void check_rebinding(std::uint64_t scope) {
  if (scope < current_scope()) {
    fail(
        "an Expr cannot be rebound inside a kernel, branch or loop that it was declared outside: "
        "declare it as a heddle::Var");
  }
}

void check_in_scope(std::uint64_t scope, Where where) {
  if (scope != 0 && !std::ranges::binary_search(std::span(open_scopes).first(depth + 1), scope)) {
    fail(where,
         "a value or variable is used outside the kernel, branch or loop that made it: declare a "
         "heddle::Var before the branch, and assign to it");
  }
}

}  // namespace heddle::detail
