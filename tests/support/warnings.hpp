#pragma once

#include <heddle/runtime/log.hpp>
#include <string>
#include <vector>

namespace heddle::test {

/// Takes the library's warnings for as long as it lives.
class Warnings {
 public:
  Warnings() : old_(set_log_handler([this](std::string_view text) { all.emplace_back(text); })) {}
  ~Warnings() { set_log_handler(old_); }
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;

  std::vector<std::string> all;

 private:
  LogHandler old_;
};

}  // namespace heddle::test
