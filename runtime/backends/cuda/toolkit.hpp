// Where the libraries of a CUDA toolkit may lie.
#pragma once

#include <string>
#include <vector>

namespace heddle::detail::cu {

/// What to give `dlopen`: these names on the library path, in the toolkits that the user names,
/// and then in those in the usual places.
std::vector<std::string> toolkit_files(const std::vector<std::string>& names);

}  // namespace heddle::detail::cu
