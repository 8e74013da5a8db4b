#pragma once

#include "elements/statement.hpp"

namespace heddle::detail {

/// Records the statements in the open Program; or, if there is none, runs them as one.
void submit(std::span<Statement> statements);

}  // namespace heddle::detail
