#include "runtime/backends/cuda/cuda_backend.hpp"

#include <cstring>

#include "elements/addressing.hpp"
#include "elements/fail.hpp"
#include "generator/target.hpp"
#include "runtime/backends/cuda/compiler.hpp"
#include "runtime/backends/cuda/cufft.hpp"
#include "runtime/device/exit.hpp"
#include "runtime/device/profile.hpp"
#include "runtime/export/offline_flow.hpp"

namespace heddle::detail {
namespace cu {
namespace {

/// Leaves room to align each local array.
constexpr std::int64_t local_padding_bytes = 1024;
constexpr std::int64_t parameter_bytes = 4096, hidden_parameter_bytes = 24;

class OwnBuffer final : public CudaBuffer {
 public:
  OwnBuffer(std::int64_t bytes, Address start, std::shared_ptr<LaunchQueue> launches,
            bool is_pooled)
      : CudaBuffer(bytes, start), launches_(std::move(launches)), is_pooled_(is_pooled) {}
  OwnBuffer(const OwnBuffer&) = delete;
  OwnBuffer& operator=(const OwnBuffer&) = delete;

  /// The memory goes after all the work that uses it.
  ~OwnBuffer() override {
    if (is_exiting()) return;
    Stream stream = launches_->flushed_quietly();
    const Scope scope = launches_->context()->enter();
    for (const MarkerRef& transfer : {usage.upload, usage.download}) {
      if (transfer) driver().await(stream, static_cast<const CudaMarker&>(*transfer).event, 0);
    }
    if (is_pooled_) {
      driver().free_in_order(address, stream);
    } else {
      driver().finish(stream);
      driver().free(address);
    }
  }

 private:
  std::shared_ptr<LaunchQueue> launches_;
  bool is_pooled_;
};

RowCopy::End on_device(const Buffer& buffer, const Rows& rows) {
  return {.device = address_of(buffer) + rows.offset,
          .pitch = static_cast<std::size_t>(rows.pitch)};
}

RowCopy::End on_host(const void* host, const Rows& rows) {
  return {.memory = host_memory, .host = host, .pitch = static_cast<std::size_t>(rows.length)};
}

class DriverBackend final : public CudaBackend {
 public:
  DriverBackend(int device, ContextRef context) : device_(device) {
    if (context) launches_ = std::make_shared<LaunchQueue>(std::move(context));
    capability_ = 10 * attribute(major_version) + attribute(minor_version);
    has_pools_ = attribute(has_memory_pools) != 0;
    hardware_ = {nvidia_vendor, attribute(is_integrated) != 0};
    max_pitch_ = attribute(max_pitch);
    target_.dialect = Dialect::cuda;
    target_.compute_units = attribute(multiprocessors);
    target_.max_group_size = attribute(max_block_threads);
    target_.max_group_extents = {attribute(max_block_x), attribute(max_block_y),
                                 attribute(max_block_z)};
    // A device that lets no kernel ask for more may answer 0.
    target_.local_memory_bytes =
        std::max<std::int64_t>(attribute(max_block_shared_bytes), cuda_static_local_bytes) -
        local_padding_bytes;
    target_.cache_bytes = attribute(cache_bytes);
    target_.unit_items = attribute(unit_threads);
    target_.unit_local_bytes = attribute(unit_shared_bytes);
    target_.unit_registers = attribute(unit_registers);
    target_.argument_bytes = parameter_bytes - hidden_parameter_bytes;

    std::array<char, 256> name{};
    std::size_t bytes = 0;
    check(driver().device_name(name.data(), name.size() - 1, device), "asking about a device");
    check(driver().device_bytes(&bytes, device), "asking about a device");
    const auto memory = target_.memory_bytes = static_cast<std::int64_t>(bytes);
    info_ = {name.data(),
             "CUDA",
             driver().release,
             DeviceKind::gpu,
             target_.compute_units,
             memory,
             memory,
             target_.local_memory_bytes,
             target_.max_group_size,
             true,
             Dialect::cuda};
  }

  const DeviceInfo& info() const override { return info_; }
  const Target& target() const override { return target_; }
  Hardware hardware() const override { return hardware_; }
  std::unique_ptr<Backend> reopen() const override { return make_cuda_backend(device_); }
  int capability() const override { return capability_; }
  int device_number() const override { return device_; }

  LaunchQueue& launches() override {
    const std::scoped_lock lock(start_mutex_);
    if (!launches_) launches_ = std::make_shared<LaunchQueue>(std::make_shared<Context>(device_));
    return *launches_;
  }

  BufferRef allocate(std::int64_t bytes) override {
    const auto size =
        static_cast<std::size_t>(round_up(std::max<std::int64_t>(bytes, 1), buffer_alignment));
    Stream stream = stream_for(Queue::compute);
    const Scope scope = context()->enter();
    Address address = 0;
    check(has_pools_ ? driver().allocate_in_order(&address, size, stream)
                     : driver().allocate(&address, size),
          "allocating a buffer");
    auto buffer = std::make_shared<OwnBuffer>(bytes, address, launches_, has_pools_);
    check(driver().fill_32(address, 0, size / 4, stream), "clearing a buffer");
    return buffer;
  }

  std::shared_ptr<void> allocate_host(std::int64_t bytes) override {
    if (bytes == 0) return allocate_pages(bytes);
    const Scope scope = context()->enter();
    void* start = nullptr;
    check(driver().allocate_host(&start, bytes, portable), "allocating pinned host memory");
    return {start, [context = context()](void* memory) {
              if (is_exiting()) return;
              const Scope freeing = context->enter();
              driver().free_host(memory);
            }};
  }

  // A fill takes its own copy of the pattern, so the host need not wait.
  void set(Buffer& buffer, std::span<const std::byte> value) override {
    Stream stream = stream_for(Queue::compute);
    const Scope scope = context()->enter();
    std::array<unsigned, 2> words{};
    std::memcpy(words.data(), value.data(), value.size());
    const Address address = address_of(buffer);
    check(value.size() == 1
              ? driver().fill_8(address, static_cast<unsigned char>(words[0]), 1, stream)
          : value.size() == 2
              ? driver().fill_16(address, static_cast<unsigned short>(words[0]), 1, stream)
              : driver().fill_32(address, words[0], 1, stream),
          "setting a scalar");
    if (value.size() == 8)
      check(driver().fill_32(address + 4, words[1], 1, stream), "setting a scalar");
  }

  void copy(const Buffer& from, const Rows& rows, Buffer& to, std::int64_t offset) override {
    const Rows there{offset, rows.length, rows.rows, rows.pitch};
    copy_rows(on_device(from, rows), on_device(to, there), rows, Queue::compute);
  }
  MarkerRef write(Queue queue, Buffer& buffer, const Rows& rows, const void* host) override {
    return ended(queue, is_profiling(),
                 [&] { copy_rows(on_host(host, rows), on_device(buffer, rows), rows, queue); });
  }
  MarkerRef read(Queue queue, const Buffer& buffer, const Rows& rows, void* host) override {
    return ended(queue, is_profiling(),
                 [&] { copy_rows(on_device(buffer, rows), on_host(host, rows), rows, queue); });
  }
  void read_and_wait(const Buffer& buffer, const Rows& rows, void* host) override {
    ended(Queue::compute, false, [&] {
      copy_rows(on_device(buffer, rows), on_host(host, rows), rows, Queue::compute);
    })->wait();
  }
  std::shared_ptr<void> map(Buffer& /*buffer*/, const Rows& /*row*/, bool /*writes*/) override {
    internal_error("only a CPU's buffers are mapped");
  }
  void finish() override {
    Stream stream = stream_for(Queue::compute);
    const Scope scope = context()->enter();
    check(driver().finish(stream), "running queued work");
  }

  std::shared_ptr<Module> build(const std::string& source) override {
    int status = success;
    auto module = load(compile(source, capability_, driver().major), status);
    check(status, "loading kernels (is the CUDA driver older than the toolkit?)");
    return module;
  }
  std::shared_ptr<Module> load(const std::string& binary) override {
    int status = success;
    return load(binary, status);
  }
  std::string binary_of(const Module& module) override {
    return static_cast<const CudaModule&>(module).binary;
  }
  std::string binary_identity() const override {
    return fmt::format("sm_{}\n{}\n", capability_, compiler_identity(capability_, driver().major));
  }

  std::unique_ptr<Function> function(const Module& module, const std::string& name) override {
    auto function = std::make_unique<CudaFunction>();
    function->module = static_cast<const CudaModule&>(module).shared_from_this();
    const Scope scope = context()->enter();
    check(driver().find_function(&function->handle, function->module->handle, name.c_str()),
          "creating a kernel");
    const auto ask = [&](int which) {
      int value = 0;
      check(driver().function_attribute(&value, which, function->handle), "asking about a kernel");
      return value;
    };
    function->resources = {ask(function_registers), ask(function_local_bytes)};
    return function;
  }

  void launch(Function& function, const LaunchSize& size) override {
    launches_->add(static_cast<CudaFunction&>(function), size);
  }
  MarkerRef launch_timed(Function& function, const LaunchSize& size) override {
    return ended(Queue::compute, true, [&] { launch(function, size); });
  }
  void launch_aside(Function& function, const LaunchSize& size) override {
    if (aside_stream_ == nullptr) aside_stream_ = context()->add_stream();
    await(aside_stream_, *mark());
    launches_->add(static_cast<CudaFunction&>(function), size, aside_stream_);
  }
  void join() override {
    if (aside_stream_ != nullptr)
      await(Queue::compute, CudaMarker(*this, context(), aside_stream_));
  }
  void submit() override { launches().flushed(); }
  MarkerRef mark() override { return end_of(Queue::compute); }

  void await(Queue queue, const Marker& marker) override { await(stream_for(queue), marker); }

  // Where the driver cannot order a whole context, the host waits.
  void follow_all_queues() override {
    const char* action = "waiting for the other streams";
    const Scope scope = context()->enter();
    if (driver().record_context == nullptr) return check(driver().finish_context(), action);
    const CudaMarker all(*this, context(), stream_for(Queue::compute));
    check(driver().record_context(context()->handle, all.event), action);
    await(Queue::compute, all);
  }
  void lead_all_queues() override {
    CudaMarker end(*this, context(), stream_for(Queue::compute));
    if (driver().context_await == nullptr) return end.wait();
    const Scope scope = context()->enter();
    check(driver().context_await(context()->handle, end.event), "making the other streams wait");
  }

  std::shared_ptr<FourierPlan> plan_fourier(const FourierRequest& request) override {
    launches();
    return plan_with_cufft(request, launches_, capability_);
  }

 private:
  int attribute(int which) const {
    int value = 0;
    check(driver().device_attribute(&value, which, device_), "asking about a device");
    return value;
  }

  const ContextRef& context() { return launches().context(); }

  Stream stream_for(Queue queue) {
    if (queue == Queue::compute) return launches().flushed();
    Stream& side = queue == Queue::upload ? upload_stream_ : download_stream_;
    if (side == nullptr) side = context()->add_stream();
    return side;
  }

  void await(Stream stream, const Marker& marker) {
    const Scope scope = context()->enter();
    check(driver().await(stream, static_cast<const CudaMarker&>(marker).event, 0),
          "waiting for an event");
  }

  MarkerRef end_of(Queue queue) {
    return std::make_shared<CudaMarker>(*this, context(), stream_for(queue));
  }

  MarkerRef ended(Queue queue, bool keeps_time, Callback<void()> command) {
    if (!keeps_time) {
      try {
        command();
        return end_of(queue);
      } catch (const Error&) {
        // What was queued may be using the caller's memory.
        const Scope scope = context()->enter();
        driver().finish(queue == Queue::compute ? context()->compute : stream_for(queue));
        throw;
      }
    }
    const auto now = [&] {
      return std::make_shared<CudaMarker>(*this, context(), stream_for(queue), true);
    };
    if (!origin_) (origin_ = now())->wait();
    auto begin = now();
    command();
    auto end = now();
    end->begin = std::move(begin);
    end->origin = origin_;
    return end;
  }

  std::shared_ptr<Module> load(const std::string& binary, int& status) {
    const Scope scope = context()->enter();
    CUmod_st* handle = nullptr;
    status = driver().load_module(&handle, binary.c_str());
    return status == success ? std::make_shared<CudaModule>(context(), handle, binary) : nullptr;
  }

  void copy_rows(const RowCopy::End& from, const RowCopy::End& to, const Rows& rows, Queue queue) {
    if (rows.length == 0) return;
    Stream stream = stream_for(queue);
    const Scope scope = context()->enter();
    const auto length = static_cast<std::size_t>(rows.length),
               count = static_cast<std::size_t>(rows.rows);
    if (count > 1 && rows.pitch <= max_pitch_) {
      const RowCopy all{from, to, length, count};
      // Within a device, the driver may refuse a pitch that it did not choose.
      const int status = driver().copy_rows(&all, stream);
      if (status != invalid_value) return check(status, "copying rows");
    }
    for (std::size_t row = 0; row < count; ++row) {
      const Address source = from.device + row * from.pitch, target = to.device + row * to.pitch;
      const auto host = [&](const RowCopy::End& end) {
        return static_cast<char*>(const_cast<void*>(end.host)) + row * length;
      };
      check(from.memory == host_memory ? driver().upload(target, host(from), length, stream)
            : to.memory == host_memory ? driver().download(host(to), source, length, stream)
                                       : driver().copy(target, source, length, stream),
            "copying a buffer");
    }
  }

  int device_;
  int capability_ = 0;
  bool has_pools_ = false;
  std::int64_t max_pitch_ = 0;
  DeviceInfo info_;
  Target target_;
  Hardware hardware_;
  std::mutex start_mutex_;
  std::shared_ptr<LaunchQueue> launches_;
  std::shared_ptr<CudaMarker> origin_;
  Stream upload_stream_ = nullptr;
  Stream download_stream_ = nullptr;
  Stream aside_stream_ = nullptr;
};

/// A device that cannot run anything would hide OpenCL's, which may.
void add_device(int ordinal, Discovery& discovery) {
  std::string name = fmt::format("device {}", ordinal);
  try {
    int device = 0, mode = 0;
    check(driver().device(&device, ordinal), "asking about a device");
    auto backend = make_cuda_backend(device);
    name = backend->info().name;
    check(driver().device_attribute(&mode, compute_mode, device), "asking about a device");
    if (mode == prohibited) fail("its compute mode is prohibited: see nvidia-smi");
    const std::string problem =
        OfflineFlow().loads() ? "" : compiler_problem(backend->capability(), driver().major);
    if (!problem.empty()) fail("{}", problem);
    discovery.backends.push_back(std::move(backend));
  } catch (const Error& error) {
    discovery.left_out.push_back(fmt::format("{} (CUDA) is left out: {}", name, error.what()));
  }
}

}  // namespace

std::unique_ptr<CudaBackend> make_cuda_backend(int device, ContextRef context) {
  return std::make_unique<DriverBackend>(device, std::move(context));
}

}  // namespace cu

Discovery discover_cuda() {
  const cu::Driver& driver = cu::driver();
  if (driver.is_absent) return {{}, {}, driver.problem};
  Discovery discovery{
      {}, {}, "the CUDA driver has no device: check nvidia-smi and CUDA_VISIBLE_DEVICES"};
  int count = 0;
  try {
    if (!driver.problem.empty()) fail("{}", driver.problem);
    cu::check(driver.device_count(&count), "counting devices");
  } catch (const Error& error) {
    discovery.left_out.push_back(fmt::format("CUDA is left out: {}", error.what()));
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) cu::add_device(ordinal, discovery);
  return discovery;
}

}  // namespace heddle::detail
