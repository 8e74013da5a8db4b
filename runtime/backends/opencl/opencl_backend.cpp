#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "elements/addressing.hpp"
#include "elements/fail.hpp"
#include "generator/target.hpp"
#include "runtime/backends/opencl/objects.hpp"
#include "runtime/backends/opencl/pocl.hpp"
#include "runtime/backends/vkfft/vkfft.hpp"
#include "runtime/device/profile.hpp"
#include "runtime/device/warn.hpp"

namespace heddle::detail {
namespace {

constexpr int max_build_attempts = 6;
constexpr std::size_t fourier_source_bytes = std::size_t{256} << 10;  // an ample guess

constexpr std::int64_t min_host_buffer_bytes = std::int64_t{256} << 10;
/// NVIDIA's driver hangs on a fill of 2 GiB or more, so large buffers are cleared by a kernel.
constexpr std::int64_t max_fill_bytes = std::int64_t{1} << 30;
constexpr const char* clear_source =
    "__kernel void clear(__global uint4* words, ulong first) {\n"
    "  words[first + get_global_id(0)] = 0;\n"
    "}\n";

void refuse_for(const std::string& problem) {
  if (!problem.empty()) fail("{}", problem);
}

std::string build_options(const cl::Device& device) {
  const bool can_round =
      (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  // Some drivers print a count of warnings to the host's terminal.
  return can_round ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
}

class ClBackend final : public OpenClBackend {
 public:
  ClBackend(const cl::Device& device, const cl::Context& context, const cl::CommandQueue& queue)
      : device_(device),
        info_(info_of(device)),
        target_(target_of(device, info_)),
        hardware_(hardware_of(device, info_)),
        is_pocl_(info_.platform == pocl::platform),
        options_(build_options(device)),
        context_(context),
        queue_(queue) {}

  const DeviceInfo& info() const override { return info_; }
  const Target& target() const override { return target_; }
  Hardware hardware() const override { return hardware_; }
  std::unique_ptr<Backend> reopen() const override { return make_opencl_backend(device_); }

  const cl::CommandQueue& compute_queue() override {
    start();
    return queue_;
  }

  BufferRef allocate(std::int64_t bytes) override {
    const auto size =
        static_cast<std::size_t>(round_up(std::max<std::int64_t>(bytes, 1), buffer_alignment));
    start();
    if (info_.kind == DeviceKind::cpu && bytes >= min_host_buffer_bytes) {
      const std::size_t alignment = std::max<std::size_t>(
          device_.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8, buffer_alignment);
      return std::make_shared<ClBuffer>(bytes, make_host_buffer(context_, size, alignment));
    }
    cl_int status = CL_SUCCESS;
    cl::Buffer buffer(context_, CL_MEM_READ_WRITE, size, nullptr, &status);
    check(status, "allocating a buffer");
    clear(buffer, size);
    return std::make_shared<ClBuffer>(bytes, std::move(buffer));
  }

  void set(Buffer& buffer, std::span<const std::byte> value) override {
    // A fill takes its own copy of the pattern, so the host need not wait.
    check(clEnqueueFillBuffer(queue_(), memory_of(buffer)(), value.data(), value.size(), 0,
                              value.size(), 0, nullptr, nullptr),
          "setting a scalar");
  }

  std::shared_ptr<void> allocate_host(std::int64_t bytes) override {
    if (info_.kind != DeviceKind::gpu || bytes == 0) return allocate_pages(bytes);
    // A GPU's driver pins the memory of such a buffer.
    cl_int status = CL_SUCCESS;
    const cl::CommandQueue& queue = queue_for(Queue::upload);
    const cl::Buffer buffer(context_, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr,
                            &status);
    check(status, "allocating pinned host memory");
    return mapping(queue, buffer, {0, bytes}, CL_MAP_READ | CL_MAP_WRITE);
  }

  void copy(const Buffer& from, const Rows& rows, Buffer& to, std::int64_t offset) override {
    if (rows.length == 0) return;
    const Rows there{offset, rows.length, rows.rows, rows.pitch};
    check(rows.rows == 1 ? queue_.enqueueCopyBuffer(memory_of(from), memory_of(to), rows.offset,
                                                    offset, rows.length)
                         : queue_.enqueueCopyBufferRect(
                               memory_of(from), memory_of(to), origin_of(rows), origin_of(there),
                               region_of(rows), rows.pitch, 0, rows.pitch, 0),
          "copying a buffer");
  }

  // A copy's own event ends it: after a marker, NVIDIA's driver overlaps fewer copies.
  MarkerRef write(Queue queue, Buffer& buffer, const Rows& rows, const void* host) override {
    const cl::CommandQueue& on = queue_for(queue);
    cl::Event end;
    check(rows.rows == 1 ? on.enqueueWriteBuffer(memory_of(buffer), CL_FALSE, rows.offset,
                                                 rows.length, host, nullptr, &end)
                         : on.enqueueWriteBufferRect(memory_of(buffer), CL_FALSE, origin_of(rows),
                                                     {0, 0, 0}, region_of(rows), rows.pitch, 0, 0,
                                                     0, host, nullptr, &end),
          "writing a buffer");
    return submitted(on, std::move(end));
  }

  MarkerRef read(Queue queue, const Buffer& buffer, const Rows& rows, void* host) override {
    cl::Event end;
    read_rows(queue_for(queue), buffer, rows, host, &end);
    return submitted(queue_for(queue), std::move(end));
  }
  void read_and_wait(const Buffer& buffer, const Rows& rows, void* host) override {
    read_rows(compute_queue(), buffer, rows, host, nullptr);
  }
  std::shared_ptr<void> map(Buffer& buffer, const Rows& row, bool writes) override {
    return mapping(queue_, memory_of(buffer), row, CL_MAP_READ | (writes ? CL_MAP_WRITE : 0));
  }
  void finish() override {
    const cl::CommandQueue& queue = compute_queue();
    // Rusticl's clFinish overlooks what was flushed before it.
    if (info_.platform == "rusticl") check(queue.enqueueMarkerWithWaitList(), "queueing a marker");
    check(queue.finish(), "running queued work");
  }

  std::shared_ptr<Module> build(const std::string& source) override {
    start();
    for (int attempt = 1;; ++attempt) {
      check_room_for(source.size());
      cl_int status = CL_SUCCESS;
      cl::Program program(context_, source, false, &status);
      check(status, "creating a program");
      status = program.build(std::vector<cl::Device>{device_}, options_.c_str());
      if (status == CL_SUCCESS)
        return std::make_shared<ClModule>(std::move(program), source.size());
      const std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_);
      // So PoCL fails, naming no fault, when another process writes the same entry of its cache.
      const bool has_raced = log.find("failed to build the program") != std::string::npos &&
                             log.find("error") == std::string::npos;
      if (!has_raced || attempt == max_build_attempts) {
        fail("{} rejected a kernel with {}:\n{}\n{}", info_.name, describe_status(status),
             log.c_str(), numbered(source));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(20 * attempt));
    }
  }

  std::shared_ptr<Module> load(const std::string& binary) override {
    start();
    check_room_for(binary.size());
    if (pocl::lacks_bitcode(binary)) return nullptr;
    cl_int status = CL_SUCCESS;
    const std::vector<cl::Device> devices{device_};
    cl::Program program(context_, devices, {{binary.begin(), binary.end()}}, nullptr, &status);
    if (status != CL_SUCCESS || program.build(devices, options_.c_str()) != CL_SUCCESS)
      return nullptr;
    return std::make_shared<ClModule>(std::move(program), binary.size());
  }

  std::string binary_of(const Module& module) override {
    const auto& built = static_cast<const ClModule&>(module);
    if (is_pocl_ && !pocl::disk_problem(built.bytes).empty()) return "";
    cl_int status = CL_SUCCESS;
    const auto binaries = built.program.getInfo<CL_PROGRAM_BINARIES>(&status);
    return status != CL_SUCCESS || binaries.empty()
               ? ""
               : std::string(binaries[0].begin(), binaries[0].end());
  }

  std::string binary_identity() const override {
    const cl::Platform platform(device_.getInfo<CL_DEVICE_PLATFORM>());
    return fmt::format("{}\n{}\n{}\n{}\n{}\n", info_.name, info_.driver,
                       device_.getInfo<CL_DEVICE_VERSION>(),
                       platform.getInfo<CL_PLATFORM_VERSION>(), options_);
  }

  std::unique_ptr<Function> function(const Module& module, const std::string& name) override {
    const auto& built = static_cast<const ClModule&>(module);
    cl_int status = CL_SUCCESS;
    auto function = std::make_unique<ClFunction>(cl::Kernel(built.program, name.c_str(), &status));
    check(status, "creating a kernel");
    function->parameters = static_cast<int>(function->kernel.getInfo<CL_KERNEL_NUM_ARGS>(&status));
    check(status, "asking about a kernel");
    function->group_limit = group_limit(function->kernel, device_, hardware_);
    // On a CPU, private memory is the stack.
    if (info().kind == DeviceKind::gpu) {
      function->resources.spilled_bytes = static_cast<std::int64_t>(
          function->kernel.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device_));
    }
    function->module_bytes = built.bytes;
    std::shared_ptr<std::size_t>& widest = built.widest_launches[name];
    if (!widest) widest = std::make_shared<std::size_t>(0);
    function->widest_launch = widest;
    return function;
  }

  void launch(Function& function, const LaunchSize& size) override {
    launch(static_cast<ClFunction&>(function), size, nullptr);
  }

  MarkerRef launch_timed(Function& function, const LaunchSize& size) override {
    const bool keeps_time =
        (queue_.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_PROFILING_ENABLE) != 0;
    cl::Event end;
    launch(static_cast<ClFunction&>(function), size, keeps_time ? &end() : nullptr);
    return end() != nullptr ? std::make_shared<ClMarker>(*this, std::move(end)) : nullptr;
  }

  void submit() override {
    if (*unmap_failure_ != CL_SUCCESS)
      check(unmap_failure_->exchange(CL_SUCCESS), "unmapping a buffer");
  }

  MarkerRef mark() override {
    cl::Event event;
    check(compute_queue().enqueueMarkerWithWaitList(nullptr, &event), "queueing a marker");
    return submitted(queue_, std::move(event));
  }

  void await(Queue queue, const Marker& marker) override {
    const std::vector<cl::Event> events{static_cast<const ClMarker&>(marker).event};
    check(queue_for(queue).enqueueBarrierWithWaitList(&events), "waiting for an event");
  }

  std::shared_ptr<FourierPlan> plan_fourier(const FourierRequest& request) override {
    check_room_for(fourier_source_bytes);
    return plan_with_vkfft(request, compute_queue());
  }

 private:
  void check_room_for(std::size_t program_bytes) const {
    if (!is_pocl_) return;
    refuse_for(pocl::disk_problem(program_bytes));
    refuse_for(pocl::map_problem());
  }

  /// A launch that goes in parts gives no event.
  void launch(ClFunction& function, const LaunchSize& size, cl_event* end) {
    // PoCL may compile a kernel anew for a wider launch, long after the program was built.
    if (is_pocl_ && std::ranges::max(size.items) > *function.widest_launch) {
      refuse_for(pocl::disk_problem(function.module_bytes));
      *function.widest_launch = std::ranges::max(size.items);
    }
    if (function.parameters == function.bound) return enqueue(function, size.items, size, end);

    std::array<std::size_t, 3> part{}, first{}, items{};
    std::size_t room = opencl_max_items / (size.group[0] * size.group[1] * size.group[2]);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t groups = std::min(size.items[axis] / size.group[axis], room);
      room /= groups;
      part[axis] = groups * size.group[axis];
    }
    for (first[2] = 0; first[2] < size.items[2]; first[2] += part[2]) {
      for (first[1] = 0; first[1] < size.items[1]; first[1] += part[1]) {
        for (first[0] = 0; first[0] < size.items[0]; first[0] += part[0]) {
          std::array<cl_long, 3> first_group{};
          for (std::size_t axis = 0; axis < 3; ++axis) {
            items[axis] = std::min(part[axis], size.items[axis] - first[axis]);
            first_group[axis] = static_cast<cl_long>(first[axis] / size.group[axis]);
          }
          bind_first_group(function, first_group);
          enqueue(function, items, size, part == size.items ? end : nullptr);
        }
      }
    }
  }

  static void bind_first_group(ClFunction& function, const std::array<cl_long, 3>& first) {
    if (function.first_group == first) return;
    function.first_group.reset();
    for (int axis = 0; axis < 3; ++axis)
      check(function.kernel.setArg(function.bound + axis, first[axis]), "binding a number");
    function.first_group = first;
  }

  void enqueue(const ClFunction& function, const std::array<std::size_t, 3>& items,
               const LaunchSize& size, cl_event* end) {
    check(clEnqueueNDRangeKernel(queue_(), function.kernel(), 3, nullptr, items.data(),
                                 size.group.data(), 0, nullptr, end),
          "launching a kernel");
  }

  std::shared_ptr<void> mapping(const cl::CommandQueue& queue, const cl::Buffer& buffer,
                                const Rows& row, cl_map_flags flags) {
    struct Mapping {
      Held<cl::CommandQueue> queue;
      Held<cl::Buffer> buffer;
    };
    cl_int status = CL_SUCCESS;
    void* start = queue.enqueueMapBuffer(buffer, CL_TRUE, flags, row.offset, row.length, nullptr,
                                         nullptr, &status);
    check(status, "mapping a buffer");
    const auto held = std::make_shared<Mapping>();
    held->queue = queue;
    held->buffer = buffer;
    return {start, [held, failure = unmap_failure_](void* mapped) {
              if (is_exiting()) return;
              const cl_int queued = held->queue.enqueueUnmapMemObject(held->buffer, mapped);
              const cl_int sent = queued != CL_SUCCESS ? queued : held->queue.flush();
              if (sent != CL_SUCCESS) *failure = sent;
            }};
  }

  /// Another queue may wait only for an event whose own queue has been flushed.
  MarkerRef submitted(const cl::CommandQueue& queue, cl::Event event) const {
    const cl_int status = queue.flush();
    if (status != CL_SUCCESS) event.wait();  // the command may be using the caller's memory
    check(status, "submitting queued work");
    return std::make_shared<ClMarker>(*this, std::move(event));
  }

  /// Blocks unless it is to give an event.
  static void read_rows(const cl::CommandQueue& queue, const Buffer& buffer, const Rows& rows,
                        void* host, cl::Event* end) {
    const cl_bool blocks = end == nullptr ? CL_TRUE : CL_FALSE;
    check(rows.rows == 1 ? queue.enqueueReadBuffer(memory_of(buffer), blocks, rows.offset,
                                                   rows.length, host, nullptr, end)
                         : queue.enqueueReadBufferRect(memory_of(buffer), blocks, origin_of(rows),
                                                       {0, 0, 0}, region_of(rows), rows.pitch, 0, 0,
                                                       0, host, nullptr, end),
          "reading a buffer");
  }

  static cl::array<std::size_t, 3> origin_of(const Rows& rows) {
    return {static_cast<std::size_t>(rows.offset % rows.pitch),
            static_cast<std::size_t>(rows.offset / rows.pitch), 0};
  }
  static cl::array<std::size_t, 3> region_of(const Rows& rows) {
    return {static_cast<std::size_t>(rows.length), static_cast<std::size_t>(rows.rows), 1};
  }

  void start() {
    const std::scoped_lock lock(start_mutex_);
    if (queue_() != nullptr) return;
    cl_int status = CL_SUCCESS;
    if (context_() == nullptr) context_ = cl::Context(device_, nullptr, nullptr, nullptr, &status);
    check(status, "opening the device");
    queue_ = new_queue();
    if (!hardware_.unreliable.empty()) {
      warn(hardware_.unreliable);
    } else if (!target_.has_subnormal_floats) {
      warn(info_.name + " may take floats smaller than 1.18e-38 for 0");
    }
  }

  cl::CommandQueue new_queue() const {
    cl_int status = CL_SUCCESS;
    cl::CommandQueue queue(context_, device_, is_profiling() ? CL_QUEUE_PROFILING_ENABLE : 0,
                           &status);
    check(status, "creating a queue");
    return queue;
  }

  const cl::CommandQueue& queue_for(Queue queue) {
    start();
    if (queue == Queue::compute) return queue_;
    Held<cl::CommandQueue>& side = queue == Queue::upload ? upload_queue_ : download_queue_;
    if (side() == nullptr) side = new_queue();
    return side;
  }

  /// Drivers allocate on first use, so this is also where a full device is noticed.
  void clear(const cl::Buffer& buffer, std::size_t bytes) {
    if (bytes <= max_fill_bytes || info_.kind == DeviceKind::fpga) {
      return check(queue_.enqueueFillBuffer(buffer, cl_uint{0}, 0, bytes), "allocating a buffer");
    }
    if (!clear_module_) clear_module_ = build(clear_source);
    const auto clear = function(*clear_module_, "clear");
    cl::Kernel& kernel = static_cast<ClFunction&>(*clear).kernel;
    check(kernel.setArg(0, buffer), "allocating a buffer");
    constexpr cl_ulong part = opencl_max_items / 2 + 1;  // the driver finds groups that divide it
    const cl_ulong words = bytes / sizeof(cl_uint4);
    for (cl_ulong first = 0; first < words; first += part) {
      check(kernel.setArg(1, first), "allocating a buffer");
      const std::size_t items = std::min(words - first, part);
      check(queue_.enqueueNDRangeKernel(kernel, cl::NullRange, items), "allocating a buffer");
    }
  }

  Held<cl::Device> device_;
  DeviceInfo info_;
  Target target_;
  Hardware hardware_;
  bool is_pocl_;
  std::string options_;
  std::mutex start_mutex_;
  Held<cl::Context> context_;
  Held<cl::CommandQueue> queue_;
  Held<cl::CommandQueue> upload_queue_;
  Held<cl::CommandQueue> download_queue_;
  std::shared_ptr<Module> clear_module_;
  /// An unmapping cannot throw, so the next statement or transfer does it.
  std::shared_ptr<std::atomic<cl_int>> unmap_failure_ =
      std::make_shared<std::atomic<cl_int>>(CL_SUCCESS);
};

}  // namespace

std::unique_ptr<Backend> make_opencl_backend(const cl::Device& device, const cl::Context& context,
                                             const cl::CommandQueue& queue) {
  return std::make_unique<ClBackend>(device, context, queue);
}

}  // namespace heddle::detail
