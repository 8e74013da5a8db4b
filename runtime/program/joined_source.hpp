// The text of several plans as one file that a compiler takes: each helper is defined once, and no
// two kernels share a name.
#pragma once

#include <set>

#include "generator/plan.hpp"

namespace heddle::detail {

class JoinedSource {
 public:
  /// A Program that is called from many places is listed once for each length of run.
  bool is_first_visit(const void* program, std::int64_t steps) {
    return visited_.emplace(program, steps).second;
  }
  void add(const Plan& plan);
  std::string text() const { return prelude_ + kernels_; }

 private:
  void add_prelude(std::string_view text);
  std::string free_name_like(const std::string& name, const std::set<std::string>& others) const;

  std::set<std::pair<const void*, std::int64_t>> visited_;
  std::set<std::string> sources_, paragraphs_, names_;
  std::string prelude_, kernels_;
};

}  // namespace heddle::detail
