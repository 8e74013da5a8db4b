#pragma once

#include <cstdlib>
#include <string>

namespace heddle::detail {

/// Empty if it is not set.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// A value that is a word, in lower case.
inline std::string environment_word(const char* name) {
  std::string word = environment(name);
  for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return word;
}

inline bool is_switched_off(const char* name) {
  const std::string word = environment_word(name);
  return word == "0" || word == "off" || word == "no" || word == "false";
}

inline bool is_switched_on(const char* name) {
  return !environment(name).empty() && !is_switched_off(name);
}

}  // namespace heddle::detail
