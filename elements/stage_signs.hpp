// A stage of a time step that is kept as an expression has two meanings beyond a face: its formula
// on the ghost cells, and the field's own rule. This finds the statements where those differ.
#pragma once

#include "elements/statement.hpp"

namespace heddle::detail {

/// Throws if a statement shifts such a stage beyond a face, and says neither `stage` nor
/// `extended`. In a Program's statements, a rate that an earlier one has stored is seen through.
/// So is one in `stored`, the assignments whose values their fields held before the first.
void refuse_unclear_stages(std::span<const Statement> statements, bool is_program,
                           std::span<const FieldAssignment> stored = {});

}  // namespace heddle::detail
