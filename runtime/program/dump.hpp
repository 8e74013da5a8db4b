// Writes what the compiler makes into the folder that HEDDLE_DUMP names.
#pragma once

#include "generator/passes.hpp"

namespace heddle::detail {

void dump_source(const std::string& source, std::string_view name);

/// What HEDDLE_DUMP_PASSES and HEDDLE_VERIFY ask for.
Inspection inspection_for(std::string_view name);

}  // namespace heddle::detail
