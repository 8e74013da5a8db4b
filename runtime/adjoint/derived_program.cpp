#include "runtime/adjoint/derived_program.hpp"

namespace heddle::detail::autodiff {

ProgramRef derived_program(Callback<void()> body, const Options& options, const std::string& name,
                           std::span<const Grid* const> unseen) {
  const Options unpinned{.unaligned = options.unaligned,
                         .checked = options.checked,
                         .fma = options.fma,
                         .check_nan = options.check_nan,
                         .unchecked = options.unchecked,
                         .tile_depth = options.tile_depth == 1 ? 1 : 0};
  ProgramRef program;
  try {
    program = std::make_shared<ProgramState>(body, options, name, unseen);
  } catch (const Error&) {
    if (options == unpinned) throw;
    program = std::make_shared<ProgramState>(body, unpinned, name, unseen);
  }
  program->tie();
  return program;
}

}  // namespace heddle::detail::autodiff
