// Branches and loops in a kernel written for one work-item.
#pragma once

#include <heddle/elements/operators.hpp>

namespace heddle {
namespace detail {

enum class Jump : std::uint8_t { break_loop, continue_loop, return_item };

/// Returns what identifies the branch to `record_else`.
std::uint64_t record_if(NodeRef condition, Callback<void()> body, Where where);
void record_else(std::uint64_t branch, Callback<void()> body, Where where);
void record_for(NodeRef begin, NodeRef end, NodeRef step, Callback<void(Index)> body, Where where);
void record_while(Callback<Expr<bool>()> condition, Callback<void()> body, Where where);
void record_jump(Jump jump, Where where);

class OpenBranch {
 public:
  explicit OpenBranch(std::uint64_t branch) : branch_(branch) {}
  // NOLINTNEXTLINE(readability-identifier-naming)
  void else_(Callback<void()> body, Where where = Where::current()) const {
    record_else(branch_, body, where);
  }

 private:
  std::uint64_t branch_;
};

}  // namespace detail

// NOLINTBEGIN(readability-identifier-naming): the underscore sets these apart from the keywords

/// `if_(condition, [&] { ... }).else_([&] { ... });`
template <detail::Operand Condition>
detail::OpenBranch if_(const Condition& condition, detail::Callback<void()> body,
                       detail::Where where = detail::Where::current()) {
  return detail::OpenBranch(detail::record_if(detail::condition_node(condition), body, where));
}

/// Counts from `begin` up to `end`, or down to it if `step` is negative, without reaching it.
/// The three are evaluated once. A step of 0 gives no iteration.
template <detail::Operand Begin, detail::Operand End, detail::Operand Step>
void for_(const Begin& begin, const End& end, const Step& step, detail::Callback<void(Index)> body,
          detail::Where where = detail::Where::current()) {
  using detail::index_node;
  detail::record_for(index_node(begin), index_node(end), index_node(step), body, where);
}
template <detail::Operand Begin, detail::Operand End>
void for_(const Begin& begin, const End& end, detail::Callback<void(Index)> body,
          detail::Where where = detail::Where::current()) {
  for_(begin, end, detail::constant<std::int64_t>(1), body, where);
}

/// The condition is a lambda, because it is evaluated before each iteration.
inline void while_(detail::Callback<Expr<bool>()> condition, detail::Callback<void()> body,
                   detail::Where where = detail::Where::current()) {
  detail::record_while(condition, body, where);
}

inline void break_(detail::Where where = detail::Where::current()) {
  detail::record_jump(detail::Jump::break_loop, where);
}
inline void continue_(detail::Where where = detail::Where::current()) {
  detail::record_jump(detail::Jump::continue_loop, where);
}
/// Ends this work-item.
inline void return_(detail::Where where = detail::Where::current()) {
  detail::record_jump(detail::Jump::return_item, where);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace heddle
