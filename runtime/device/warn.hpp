#pragma once

#include <string_view>

namespace heddle::detail {

/// For what the user should know, where no exception can say it. It goes to the log handler.
void warn(std::string_view message) noexcept;

}  // namespace heddle::detail
