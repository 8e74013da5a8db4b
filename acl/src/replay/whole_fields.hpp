// Records statements as Heddle's whole-field assignments, which get its fastest schedules.
#pragma once

#include <heddle/runtime/view_ref.hpp>

#include "replay/replay.hpp"

namespace acl::detail {

// Each records nothing, and returns false, unless the statements only assign, and reach every array
// inside its bounds at the index plus a constant.

bool record_whole_fields(const Setting& setting, const Job& job);
bool record_reduction(const Setting& setting, const Formula& operand, std::int64_t size,
                      core::ReductionKind kind, const Storage& result);

}  // namespace acl::detail
