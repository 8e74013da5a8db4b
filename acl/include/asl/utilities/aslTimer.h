// A stopwatch. ASL's own header takes its place if it is on the include path.
#pragma once
#pragma GCC system_header

#if __has_include_next(<utilities/aslTimer.h>)
#include <acl/detail/precedence.h>
#include_next <utilities/aslTimer.h>
#else

#include <chrono>
#include <ctime>

namespace asl {

/// Adds up the seconds between each `start()` and `stop()`.
class Timer {
 public:
  void start() { started_ = now(); }
  void stop() {
    const Seconds stopped = now();
    total_.real += stopped.real - started_.real;
    total_.processor += stopped.processor - started_.processor;
  }
  void reset() { total_ = Seconds(); }

  double realTime() const { return total_.real; }
  double processorTime() const { return total_.processor; }
  double processorLoad() const { return total_.processor / total_.real; }
  // `done` is the share of the work that the time so far covers.
  double estimatedDuration(double done) const { return total_.real / done; }
  double estimatedRemainder(double done) const { return estimatedDuration(done) - total_.real; }

 private:
  struct Seconds {
    double real;
    double processor;
  };
  static Seconds now() {
    const std::chrono::duration<double> real = std::chrono::steady_clock::now().time_since_epoch();
    return {real.count(), static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
  }

  Seconds started_ = Seconds();
  Seconds total_ = Seconds();
};

}  // namespace asl

#endif
