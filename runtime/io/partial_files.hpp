// A file is written as TARGET.PROCESS-NUMBER-HOST.partial, under a lock that a kill releases.
#pragma once

#include <string>

namespace heddle::detail {

/// Makes and locks a new one, and sets `name`. Returns its descriptor, or -1 with `errno` set.
int open_partial_file(const std::string& target, std::string& name);
/// Removes those in the target's folder that nobody is writing any more.
void remove_abandoned_files(const std::string& target);

}  // namespace heddle::detail
