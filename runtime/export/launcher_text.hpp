// The parts of an exported launcher that are the same for every Program. `@` stands for its name.
#pragma once

#include <string_view>

namespace heddle::detail {

struct LauncherText {
  std::string_view extension;  // of the launcher
  std::string_view kernel_extension;
  std::string_view includes;  // for the header
  std::string_view status;
  std::string_view failed;  // the status for a failed check
  std::string_view buffer;
  std::string_view create_parameters;
  std::string_view create_comment;
  /// Defines the state, and `@_create`, `@_destroy`, `launch`, `copy`, `clear`, `read_record` and
  /// `check_argument`.
  std::string_view driver;
};

extern const LauncherText opencl_launcher, cuda_launcher;
/// Defines `exchange`.
extern const std::string_view launcher_exchange;
/// Defines `run`, from `step_main`, and the functions for failures and the count of steps.
extern const std::string_view launcher_run;

}  // namespace heddle::detail
