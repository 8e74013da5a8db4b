#pragma once

#include <string>
#include <string_view>

namespace heddle::detail {

/// `text` as it stands between an attribute's quotes. If XML cannot hold it, the error says that
/// `path` cannot be written.
std::string xml_attribute(std::string_view text, std::string_view path);

}  // namespace heddle::detail
