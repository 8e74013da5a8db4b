#pragma once

#include "runtime/program/program_state.hpp"

namespace heddle::detail {

/// As `Program::run_until`.
std::int64_t run_until(const std::shared_ptr<ProgramState>& program, std::int64_t most,
                       Callback<Expr<bool>()> condition, Where where);

}  // namespace heddle::detail
