#pragma once

#include <CLI/CLI.hpp>

namespace bench::solvers {

// The subcommand that times a loss and its gradient beside the forward run.
void add_gradients_command(CLI::App& app);

}  // namespace bench::solvers
