// Other programs choose their reader by a file's extension, so it must not name another format.
#pragma once

#include <string>
#include <string_view>

namespace heddle::detail {

/// In small letters, without the dot. Digits, as in "u_0.25", are none.
std::string extension_of(const std::string& path);
/// Throws if the path's extension is that of a well-known format other than `own`.
void check_extension(const std::string& path, std::string_view own);
/// Throws if it has any but `own`.
void check_vtk_extension(const std::string& path, std::string_view own);

}  // namespace heddle::detail
