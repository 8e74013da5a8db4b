#pragma once

#include <string>
#include <string_view>

namespace heddle::detail {

/// `text` as it stands between an attribute's quotes. If XML cannot hold it, the error says that
/// `path` cannot be written.
std::string xml_attribute(std::string_view text, std::string_view path);
/// The text that `xml_attribute` was given.
std::string xml_text(std::string_view attribute);

}  // namespace heddle::detail
