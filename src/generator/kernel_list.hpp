// The kernels of one plan: their text, and the step that launches each.
#pragma once

#include "generator/analysis.hpp"
#include "generator/planner.hpp"
#include "generator/printing/printer.hpp"

namespace heddle::detail {

class KernelList {
 public:
  KernelList(const PlanRequest& request, const Target& target)
      : printer_(request.name, target), target_(target), wants_analysis_(request.wants_analysis) {}

  LaunchStep add(const Kernel& kernel, Where where) {
    LaunchStep launch = printer_.add(kernel, where);
    launch.work = kernel.work;
    if (wants_analysis_)
      launch.analysis = std::make_shared<KernelAnalysis>(analyse(kernel, target_));
    return launch;
  }
  std::string text() const { return printer_.text(); }

 private:
  ProgramPrinter printer_;
  const Target& target_;
  bool wants_analysis_;
};

}  // namespace heddle::detail
