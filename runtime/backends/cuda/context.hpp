// A CUDA context with its compute stream, and the objects that live in one.
#pragma once

#include "runtime/backends/backend.hpp"
#include "runtime/backends/cuda/driver.hpp"

namespace heddle::detail::cu {

/// Makes a context current on this thread for a while, and then restores the user's.
class Scope {
 public:
  explicit Scope(CUctx_st* context);
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  bool has_pushed_ = false;
};

struct Context {
  /// The device's primary context, which the CUDA runtime shares, with a new stream.
  explicit Context(int device);
  /// The user's own.
  Context(CUctx_st* adopted, Stream stream) : handle(adopted), compute(stream) {}
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  Scope enter() const { return Scope(handle); }
  /// It lasts as long as this object. The groups of an urgent one start before the others'.
  Stream add_stream(bool is_urgent = false);

  CUctx_st* handle = nullptr;
  std::vector<Stream> own_streams;
  Stream compute = nullptr;
};
using ContextRef = std::shared_ptr<Context>;

struct CudaMarker final : Marker {
  /// The present end of the stream.
  CudaMarker(const Backend& backend, ContextRef in, Stream stream, bool keeps_time = false);
  ~CudaMarker() override;
  CudaMarker(const CudaMarker&) = delete;
  CudaMarker& operator=(const CudaMarker&) = delete;

  void wait() override;
  /// Work that has failed is never reached, so that someone waits for it and learns why.
  bool is_reached() override;
  std::optional<std::pair<std::int64_t, std::int64_t>> times() override;

  ContextRef context;
  Event event = nullptr;
  /// If it keeps time: where its command began, and where the device's clock did.
  std::shared_ptr<const CudaMarker> begin, origin;
};

struct CudaModule final : Module, std::enable_shared_from_this<CudaModule> {
  CudaModule(ContextRef in, CUmod_st* loaded, std::string code)
      : context(std::move(in)), handle(loaded), binary(std::move(code)) {}
  ~CudaModule() override;
  CudaModule(const CudaModule&) = delete;
  CudaModule& operator=(const CudaModule&) = delete;

  ContextRef context;
  CUmod_st* handle;
  std::string binary;
};

/// By itself it does not own the memory.
struct CudaBuffer : Buffer {
  CudaBuffer(std::int64_t bytes, Address start) : Buffer(bytes), address(start) {}
  Address address;
};

inline Address address_of(const Buffer& buffer) {
  return static_cast<const CudaBuffer&>(buffer).address;
}

struct CudaFunction final : Function {
  void bind(int position, const Buffer& buffer) override;
  void bind(int position, std::span<const std::byte> value) override;
  void bind_changing(int position, std::span<const std::byte> value) override;

  std::shared_ptr<const CudaModule> module;
  CUfunc_st* handle = nullptr;
  std::vector<std::uint64_t> arguments;
  std::vector<int> changing_arguments;
  std::int64_t allowed_local_bytes = 0;
};

}  // namespace heddle::detail::cu
