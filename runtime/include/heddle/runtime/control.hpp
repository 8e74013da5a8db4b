// Statements that run under a condition on the device, or again and again.
#pragma once

#include <heddle/runtime/program.hpp>
#include <heddle/runtime/scalar.hpp>

namespace heddle {
namespace detail {
/// As `repeat_until`, with no error when it reaches `most`.
Scalar<std::int64_t> repeat_at_most(std::int64_t most, Callback<Expr<bool>()> body, Where where);
}  // namespace detail

/// The statements of `body` run only if the condition holds, which is an expression of scalars.
void when(const Expr<bool>& condition, detail::Callback<void()> body,
          detail::Where where = detail::Where::current());

/// In a Program's body: they run when `step_index() % period == 0`. A probe among them fills
/// consecutive slots.
void every(std::int64_t period, detail::Callback<void()> body,
           detail::Where where = detail::Where::current());

/// Runs `body`, which returns a condition, at least once and until that holds. Gives the rounds.
/// If `most` rounds are too few, the next wait throws.
Scalar<std::int64_t> repeat_until(std::int64_t most, detail::Callback<Expr<bool>()> body,
                                  detail::Where where = detail::Where::current());

}  // namespace heddle
