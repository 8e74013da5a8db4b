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
/// Its name is for the compiler's message about a Program that is copied.
struct MoveItOrTakeAReference {};
}  // namespace detail

/// Statements recorded once and run many times. It keeps alive the fields and scalars that it
/// uses, and follows them when they are moved.
class Program {
 public:
  /// Calls `body` once, now, to record it. The kernels are built at the first `run`.
  explicit Program(detail::Callback<void()> body, const Options& options = {});
  Program(Program&&) noexcept = default;
  Program& operator=(Program&& other);  // NOLINT(performance-noexcept-move-constructor)
  /// A second handle to one program.
  Program(Program&) = default;
  // NOLINTNEXTLINE(performance-move-constructor-init)
  Program(const Program&& other) noexcept : handle_(other.handle_) {}
  // The copy of a struct would have a Program that uses the fields and scalars of the original.
  Program(const Program&, detail::MoveItOrTakeAReference = {}) = delete;
  Program& operator=(const Program&) = delete;

  /// Queues the body `steps` times. It waits for nothing but the end of a loop in the body.
  void run(std::int64_t steps = 1, detail::Where where = detail::Where::current()) const;
  /// Steps until the condition holds after a step, or `most` have run. Waits, and returns the
  /// steps.
  std::int64_t run_until(std::int64_t most, detail::Callback<Expr<bool>()> condition,
                         detail::Where where = detail::Where::current()) const;
  /// What `step_index()` gives in the next step. Set it to restart from a checkpoint.
  std::int64_t steps_run() const;
  void set_steps_run(std::int64_t steps, detail::Where where = detail::Where::current());

  /// The text of the kernels of one step, each a sweep over its fields. Each form includes the
  /// Programs that this one runs.
  std::string source() const;
  /// The same in either dialect. In another than the device's, it suits a typical GPU.
  std::string source(Dialect dialect) const;
  /// The text of those that `run(steps)` launches, which may do several steps a pass or work in
  /// place.
  std::string source(std::int64_t steps) const;

  /// Tries schedules on copies of the data, starting none after `seconds`, and keeps the fastest.
  /// It is stored with the built kernels, so the same Program finds it in later processes.
  void tune(double seconds = 20, detail::Where where = detail::Where::current());
  /// For each kernel of a long run: what it moves and computes, how it meets the device, its time
  /// on copies of the data, and why it is not fused, tiled or vectorised further.
  std::string report(detail::Where where = detail::Where::current()) const;

  std::string name() const;
  void set_name(std::string_view name);

 private:
  friend detail::Inside;
  std::shared_ptr<detail::ProgramState> handle_;
};

/// In a Program's body, the number of steps that this Program has run.
Index step_index(detail::Where where = detail::Where::current());

}  // namespace heddle
