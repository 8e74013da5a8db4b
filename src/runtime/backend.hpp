// The operations that the runtime needs from a device's driver. Work runs in the order queued.
// A backend is called under its device's lock, except where a function says otherwise.
#pragma once

#include <heddle/runtime/device.hpp>
#include <span>

#include "generator/target.hpp"

namespace heddle::detail {

class Buffer {
 public:
  explicit Buffer(std::int64_t bytes) : bytes_(bytes) {}
  virtual ~Buffer() = default;
  std::int64_t bytes() const { return bytes_; }

 private:
  std::int64_t bytes_;
};
/// Queued work keeps the memory alive after the last of these has gone.
using BufferRef = std::shared_ptr<Buffer>;

/// A built program.
class Module {
 public:
  virtual ~Module() = default;
};

/// A kernel with its arguments.
class Function {
 public:
  virtual ~Function() = default;
  virtual void bind(int position, const Buffer& buffer) = 0;
  virtual void bind(int position, std::span<const std::byte> value) = 0;
};

/// A point in the queue. Waiting for it needs no lock.
class Marker {
 public:
  virtual ~Marker() = default;
  virtual void wait() = 0;
};

/// Rows of a buffer that lie one after another on the host. All figures are in bytes but `rows`.
struct Rows {
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::int64_t rows = 1;
  std::int64_t pitch = 0;
};

struct LaunchSize {
  std::array<std::size_t, 3> items{1, 1, 1};
  std::array<std::size_t, 3> group{1, 1, 1};
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual const Target& target() const = 0;
  /// Another backend for the same hardware. A backend starts its driver only when first used.
  virtual std::unique_ptr<Backend> reopen() const = 0;
  virtual bool can_run() const { return true; }

  /// Zero-filled.
  virtual BufferRef allocate(std::int64_t bytes) = 0;
  /// Sets the first `value.size()` bytes.
  virtual void set(Buffer& buffer, std::span<const std::byte> value) = 0;
  virtual void copy(const Buffer& from, Buffer& to) = 0;
  /// The host memory is in use until a later marker has been reached.
  virtual void write(Buffer& buffer, const Rows& rows, const void* host) = 0;
  virtual void read(const Buffer& buffer, const Rows& rows, void* host) = 0;

  // These three need no lock.
  virtual std::shared_ptr<Module> build(const std::string& source) = 0;
  /// Null if the driver refuses the binary.
  virtual std::shared_ptr<Module> load(const std::string& binary) = 0;
  /// Empty if the driver offers none.
  virtual std::string binary_of(const Module& module) = 0;
  /// Differs between any two backends that cannot share binaries.
  virtual std::string binary_identity() const = 0;

  virtual std::unique_ptr<Function> function(const Module& module, const std::string& name) = 0;
  virtual void launch(Function& function, const LaunchSize& size) = 0;
  virtual std::unique_ptr<Marker> mark() = 0;
};

/// Every device of every driver, in a fixed order. `problem` says why, if there is none.
struct Discovery {
  std::vector<std::unique_ptr<Backend>> backends;
  std::string problem;
};
Discovery discover_opencl();

/// Accepts everything except a read.
std::unique_ptr<Backend> make_offline_backend(DeviceKind kind);

}  // namespace heddle::detail
