#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace heddle::detail {

/// `text` as an identifier that is no keyword, type, macro or function of any dialect.
std::string identifier_for(std::string_view text);

/// Hands out distinct identifiers within one kernel.
class Names {
 public:
  /// Keeps every word of a user's text from being handed out, since it may declare them.
  void avoid_words_of(std::string_view text);
  std::string claim(std::string_view wish);
  std::string temporary();

 private:
  bool is_temporary(std::string_view name) const;

  std::unordered_map<std::string, int> claims_;
  int temporaries_ = 0;
};

}  // namespace heddle::detail
