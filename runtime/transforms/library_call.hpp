// One transform by the device's library, between fields as they lie.
#pragma once

#include "elements/grid.hpp"
#include "runtime/backends/fourier.hpp"

namespace heddle::detail {
class Routine;
}

namespace heddle::detail::transforms {

/// The numbers of a field's cells: the real ones, and then any imaginary ones.
using Parts = std::vector<ViewRef>;

/// The function that the user called, and where.
struct Caller {
  const char* name;
  Where where;
};

/// Whether a library could be told where the cells lie.
bool is_reachable(const Parts& parts);

class LibraryCall {
 public:
  /// Empty if the library cannot do it so, or does it wrongly. The two ends share no grid, unless
  /// they are the same, and the signal has more than one cell; if it is real, along x.
  static std::optional<LibraryCall> plan(FourierKind kind, const Parts& from, const Parts& to,
                                         bool divides, const Caller& caller);
  /// Runs or records it.
  void submit() const;

 private:
  std::shared_ptr<Routine> routine_;
  Parts reads_, writes_;
  Where where_;
};

}  // namespace heddle::detail::transforms
