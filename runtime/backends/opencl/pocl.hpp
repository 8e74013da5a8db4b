// PoCL makes a shared library of each kernel in its cache folder, often on a thread of its own when
// the kernel first runs, and aborts the process if it cannot write or load that. These foresee it.
// Each gives a sentence with the cause, or nothing if there is none.
#pragma once

#include <string>
#include <string_view>

namespace heddle::detail::pocl {

inline constexpr std::string_view platform = "Portable Computing Language";

/// For kernels whose text, or binary, has this many bytes.
std::string disk_problem(std::size_t program_bytes = 0);
/// PoCL 3 never unloads a kernel that it has run, and Linux limits a process's memory maps.
std::string map_problem();

/// Whether the binary lacks its bitcode, as it may if another process built the same text
/// meanwhile. PoCL aborts when it loads such a one.
bool lacks_bitcode(std::string_view binary);

}  // namespace heddle::detail::pocl
