// The kernels of one plan: their text, and the step that launches each.
#pragma once

#include "generator/ir/analysis.hpp"
#include "generator/planner.hpp"
#include "generator/print/printer.hpp"

namespace heddle::detail {

class KernelList {
 public:
  KernelList(const PlanRequest& request, const Target& target)
      : printer_(request.name, target), target_(target), wants_analysis_(request.wants_analysis) {
    if (!request.is_immediate) program_ = request.name;
  }

  LaunchStep add(const Kernel& kernel, Where where) {
    LaunchStep launch = printer_.add(kernel, where);
    launch.work = kernel.work;
    launch.where = where;
    if (wants_analysis_)
      launch.analysis = std::make_shared<KernelAnalysis>(analyse(kernel, target_));
    if (!kernel.checks.empty())
      launch.checks = std::make_shared<KernelChecks>(KernelChecks{kernel.checks, program_});
    return launch;
  }
  std::string text() const { return printer_.text(); }

 private:
  ProgramPrinter printer_;
  const Target& target_;
  bool wants_analysis_;
  std::optional<std::string> program_;
};

}  // namespace heddle::detail
