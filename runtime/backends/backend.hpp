// The operations that the runtime needs from a device's driver.
// A backend is called under its device's lock, except where a function says otherwise.
#pragma once

#include <heddle/runtime/device.hpp>
#include <limits>
#include <optional>
#include <span>

#include "generator/target.hpp"

namespace heddle::detail {

class Backend;
class FourierPlan;
struct FourierRequest;

/// Work in one queue runs in order, and beside that of the others.
enum class Queue : std::uint8_t { compute, upload, download };

/// A point in a queue, or the end of a task on the host. Neither function needs a lock.
class Marker {
 public:
  explicit Marker(const Backend* backend) : backend_(backend) {}
  virtual ~Marker() = default;
  virtual void wait() = 0;
  virtual bool is_reached() = 0;
  /// When its command began and ended on the device, in nanoseconds, if the queue keeps time.
  virtual std::optional<std::pair<std::int64_t, std::int64_t>> times() { return std::nullopt; }
  /// Whether that backend's queues can wait for it.
  bool belongs_to(const Backend& backend) const { return backend_ == &backend; }

 private:
  const Backend* backend_;
};
using MarkerRef = std::shared_ptr<Marker>;

/// Rows of a buffer that lie one after another on the host. All figures are in bytes but `rows`.
struct Rows {
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::int64_t rows = 1;
  std::int64_t pitch = 0;
};

class Buffer {
 public:
  explicit Buffer(std::int64_t bytes) : bytes_(bytes) {}
  virtual ~Buffer() = default;
  std::int64_t bytes() const { return bytes_; }

  /// What later work has to wait for; see `Queues`.
  struct Usage {
    std::uint64_t read_in = 0;  // an epoch of the compute queue
    std::uint64_t written_in = 0;
    MarkerRef upload;
    MarkerRef download;
    int epochs_to_end = 0;  // how many more runs that use it will end an epoch
  } usage;

  /// Set if the user's own code also reaches it: the parts that Heddle may write.
  std::optional<std::vector<Rows>> shared_cells;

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
  /// Binds a value that is likely to differ at the next launch, however alike that is otherwise.
  virtual void bind_changing(int position, std::span<const std::byte> value) {
    bind(position, value);
  }
  /// For each work-item, as far as the driver tells.
  struct Resources {
    int registers = 0;
    std::int64_t spilled_bytes = 0;  // with any private array that does not fit them
  } resources;
  /// A kernel that needs many registers may take fewer items in a group than its device does.
  virtual std::int64_t max_group_size() const { return std::numeric_limits<std::int64_t>::max(); }
};

struct LaunchSize {
  std::array<std::size_t, 3> items{1, 1, 1};
  std::array<std::size_t, 3> group{1, 1, 1};
  std::int64_t local_bytes = 0;
};

inline constexpr std::uint32_t nvidia_vendor = 0x10de;

/// What ranks a device among others, beside its `DeviceInfo`.
struct Hardware {
  std::uint32_t vendor = 0;  // its PCI number
  bool is_integrated = false;
  /// Why it is taken only by its name or index, if it is.
  std::string_view unreliable = {};
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual const Target& target() const = 0;
  virtual Hardware hardware() const { return {}; }
  /// Another backend for the same hardware. A backend starts its driver only when first used.
  virtual std::unique_ptr<Backend> reopen() const = 0;
  virtual bool can_run() const { return true; }

  /// Zero-filled.
  virtual BufferRef allocate(std::int64_t bytes) = 0;
  /// Host memory that the device copies from and to at full speed. It holds anything.
  virtual std::shared_ptr<void> allocate_host(std::int64_t bytes) = 0;
  /// Sets the first `value.size()` bytes.
  virtual void set(Buffer& buffer, std::span<const std::byte> value) = 0;
  /// In `to` the rows begin at `offset`.
  virtual void copy(const Buffer& from, const Rows& rows, Buffer& to, std::int64_t offset) = 0;
  /// These return where the copy ends. Until then the host memory is in use.
  virtual MarkerRef write(Queue queue, Buffer& buffer, const Rows& rows, const void* host) = 0;
  virtual MarkerRef read(Queue queue, const Buffer& buffer, const Rows& rows, void* host) = 0;

  // These three wait for the compute queue, and need no lock.
  virtual void read_and_wait(const Buffer& buffer, const Rows& rows, void* host) = 0;
  /// One row, as host memory until the result is dropped.
  virtual std::shared_ptr<void> map(Buffer& buffer, const Rows& row, bool writes) = 0;
  virtual void finish() = 0;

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
  /// Ends a statement or a run. Until then, or any other command, launches may be held back.
  virtual void submit() {}
  /// The same with a marker that has its times; or null, if there can be none.
  virtual MarkerRef launch_timed(Function& function, const LaunchSize& size) {
    launch(function, size);
    return nullptr;
  }
  /// The end of what is in the compute queue.
  virtual MarkerRef mark() = 0;
  /// Later work in the queue waits for the marker, which belongs to this backend.
  virtual void await(Queue queue, const Marker& marker) = 0;

  // Only CUDA's memory is shared with queues that Heddle does not know.
  /// Later work in the compute queue waits for what the process has queued anywhere on the device.
  virtual void follow_all_queues() {}
  /// The other way round.
  virtual void lead_all_queues() {}

  /// Null if the device's library cannot do just that.
  virtual std::shared_ptr<FourierPlan> plan_fourier(const FourierRequest& /*request*/) {
    return nullptr;
  }

  /// A launch that later work in the compute queue may run beside, until `join`.
  virtual void launch_aside(Function& function, const LaunchSize& size) { launch(function, size); }
  virtual void join() {}
};

/// Whole pages, which suit an accelerator's DMA and a CPU's vectors.
std::shared_ptr<void> allocate_pages(std::int64_t bytes);

/// The text with line numbers, for a compiler's log to refer to.
std::string numbered(std::string_view source);

/// Every device of every driver, in a fixed order.
struct Discovery {
  std::vector<std::unique_ptr<Backend>> backends;
  /// A sentence for each device or driver that is there, and cannot be used.
  std::vector<std::string> left_out;
  /// What to say if there is neither.
  std::string absence;
};
Discovery discover_opencl();
Discovery discover_cuda();

/// Accepts everything except a read, and a run unless HEDDLE_EXPORT is set.
std::unique_ptr<Backend> make_offline_backend(DeviceKind kind, Dialect dialect,
                                              FpgaVendor vendor = FpgaVendor::intel);
/// With the kind of kernel that HEDDLE_FPGA names.
Target chosen_fpga_target(FpgaVendor vendor);
/// The target for a program's text in this dialect: `own` if it is its own, else a typical GPU.
Target target_in(Dialect dialect, const Target& own);

}  // namespace heddle::detail
