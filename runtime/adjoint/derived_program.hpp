#pragma once

#include "runtime/program/program_state.hpp"

namespace heddle::detail::autodiff {

using ProgramRef = std::shared_ptr<ProgramState>;

/// It keeps the schedule that the options pin, if it can.
ProgramRef derived_program(Callback<void()> body, const Options& options, const std::string& name,
                           std::span<const Grid* const> unseen = {});

}  // namespace heddle::detail::autodiff
