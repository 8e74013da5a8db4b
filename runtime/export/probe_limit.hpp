// A launcher cannot see its user read a series, but it knows that nobody does within one call.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace heddle::detail {

struct Recording;

/// The most steps that one call may run before a probe overwrites a sample that it has stored.
struct ProbeLimit {
  std::int64_t steps = std::numeric_limits<std::int64_t>::max();
  std::string message;  // for a call with more; empty if there is no limit
};

/// Throws if not even one step fits.
ProbeLimit probe_limit_of(Recording& program);

}  // namespace heddle::detail
