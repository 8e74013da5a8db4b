// Kernels that are compiled ahead: HEDDLE_EXPORT collects them, and HEDDLE_BINARIES loads them.
#pragma once

#include "runtime/backends/backend.hpp"

namespace heddle::detail {

class OfflineFlow {
 public:
  /// Reads the environment.
  OfflineFlow();

  bool exports() const { return !export_folder_.empty(); }
  bool loads() const { return !binary_folder_.empty(); }
  /// Exports the text if that is asked for. Null unless binaries are to be loaded; then it throws
  /// if there is no good one. It needs no lock.
  std::shared_ptr<Module> module_for(const std::string& source, Backend& backend) const;

 private:
  std::string export_folder_;
  std::string binary_folder_;
};

}  // namespace heddle::detail
