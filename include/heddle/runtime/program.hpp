#pragma once

#include <heddle/elements/dialect.hpp>
#include <heddle/elements/expr.hpp>
#include <heddle/elements/options.hpp>
#include <memory>
#include <string>
#include <string_view>

namespace heddle {
namespace detail {
class ProgramState;
}

/// Statements recorded once and run many times. It keeps alive the fields and scalars that it
/// uses. Copies refer to one program.
class Program {
 public:
  /// Calls `body` once, now, to record it. The kernels are built at the first `run`.
  explicit Program(detail::Callback<void()> body, const Options& options = {});
  // With no move, a handle is never empty.
  Program(const Program&) = default;
  Program& operator=(const Program&) = default;

  /// Queues the body `steps` times, and returns without waiting.
  void run(std::int64_t steps = 1, detail::Where where = detail::Where::current()) const;
  /// The text of its kernels.
  std::string source() const;
  /// The same in either dialect. In another than the device's, it suits a typical GPU.
  std::string source(Dialect dialect) const;

  std::string name() const;
  void set_name(std::string_view name);

 private:
  friend detail::Inside;
  std::shared_ptr<detail::ProgramState> handle_;
};

/// In a Program's body, the number of steps that this Program has run.
Index step_index(detail::Where where = detail::Where::current());

}  // namespace heddle
