#include "runtime/backends/peer_memory.hpp"

#include "elements/addressing.hpp"
#include "runtime/backends/cuda/cuda_backend.hpp"
#include "runtime/device/exit.hpp"

namespace heddle::detail {
namespace cu {
namespace {

/// The driver shares whole blocks of this size, with whatever else lies in them.
constexpr std::int64_t shared_block_bytes = std::int64_t{2} << 20;

class CudaPeerMemory final : public PeerMemory {
 public:
  CudaPeerMemory(int device, std::shared_ptr<LaunchQueue> launches)
      : device_(device), launches_(std::move(launches)), context_(launches_->context()) {}

  std::string device_address() const override {
    std::array<char, 32> text{};
    check(driver().device_address(text.data(), text.size() - 1, device_), "asking about a device");
    return text.data();
  }

  BufferRef allocate(std::int64_t bytes) override {
    bytes = round_up(bytes, shared_block_bytes);
    const Scope scope = context_->enter();
    Address address = 0;
    check(driver().allocate(&address, bytes), "allocating a buffer for halos");
    BufferRef buffer = held(address, bytes, driver().free);
    check(driver().fill_32(address, 0, bytes / 4, launches_->flushed()), "clearing a buffer");
    finish();
    return buffer;
  }

  std::optional<MemoryHandle> handle_of(const Buffer& buffer) override {
    const Scope scope = context_->enter();
    IpcHandle handle;
    if (driver().share_memory(&handle, address_of(buffer)) != success) return std::nullopt;
    return handle.bytes;
  }

  BufferRef open(const MemoryHandle& handle, std::int64_t bytes) override {
    const Scope scope = context_->enter();
    Address address = 0;
    if (driver().open_memory(&address, {handle}, with_peer_access) != success) return nullptr;
    return held(address, bytes, driver().close_memory);
  }

  // As the CUDA runtime does, it leaves a context on a thread that had none.
  void* pointer_to(const Buffer& buffer) override {
    CUctx_st* current = nullptr;
    driver().current_context(&current);
    if (current == nullptr) check(driver().set_context(context_->handle), "opening the device");
    return reinterpret_cast<void*>(address_of(buffer));  // NOLINT(performance-no-int-to-ptr)
  }

  void signal(const Buffer& counters, int place, std::uint32_t count) override {
    const Scope scope = context_->enter();
    check(driver().write_word(launches_->flushed(), address_of(counters) + place * sizeof count,
                              count, after_earlier_writes),
          "signalling to another rank");
  }

  void await(const Buffer& counters, int place, std::uint32_t count) override {
    const Scope scope = context_->enter();
    check(driver().await_word(launches_->flushed(), address_of(counters) + place * sizeof count,
                              count, at_least),
          "waiting for another rank");
  }

  void finish() override {
    if (is_exiting()) return;
    const Scope scope = context_->enter();
    check(driver().finish(launches_->flushed()), "running queued work");
  }

 private:
  BufferRef held(Address address, std::int64_t bytes, int (*let_go)(Address)) const {
    return {new CudaBuffer(bytes, address), [context = context_, let_go](const CudaBuffer* buffer) {
              const std::unique_ptr<const CudaBuffer> owned(buffer);
              if (is_exiting()) return;
              const Scope scope = context->enter();
              let_go(buffer->address);
            }};
  }

  int device_;
  std::shared_ptr<LaunchQueue> launches_;
  ContextRef context_;
};

}  // namespace
}  // namespace cu

std::unique_ptr<PeerMemory> open_peer_memory(Backend& backend) {
  auto* const cuda = dynamic_cast<cu::CudaBackend*>(&backend);
  if (cuda == nullptr) return nullptr;
  cu::LaunchQueue& launches = cuda->launches();
  launches.context()->compute = launches.context()->add_stream(true);
  return std::make_unique<cu::CudaPeerMemory>(cuda->device_number(), launches.shared_from_this());
}

}  // namespace heddle::detail
