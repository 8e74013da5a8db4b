// Prints kernels as one program in the target's dialect. The text depends only on the kernels.
#pragma once

#include <map>

#include "generator/print/spelling.hpp"
#include "generator/target.hpp"

namespace heddle::detail {

class ProgramPrinter {
 public:
  ProgramPrinter(std::string_view name, const Target& target, int gates = 0);

  /// Adds the kernel, unless an equal one is there, and tells the launch its name and arguments.
  /// Throws if it needs what the target lacks.
  void add(const Kernel& kernel, LaunchStep& launch);
  std::string text() const;

 private:
  std::string name_;
  const Target& target_;
  int gates_;
  std::unique_ptr<Spelling> spelling_;
  std::string kernels_;
  std::map<std::string, std::string> name_by_text_;
};

}  // namespace heddle::detail
