// Records statements as a kernel written for one work-item, which can run anything.
#pragma once

#include "replay/replay.hpp"

namespace acl::detail {

/// The jobs run side by side in one launch. With `groups`, there is one job, whose size is a
/// group's.
void record_work_items(const Setting& setting, std::span<const Job> jobs,
                       std::optional<std::int64_t> groups, std::span<const std::string> extensions);

}  // namespace acl::detail
