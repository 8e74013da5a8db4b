#pragma once

namespace tools {

void print_cache();
// Throws if an entry cannot be removed.
void clear_cache();

}  // namespace tools
