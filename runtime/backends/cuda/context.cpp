#include "runtime/backends/cuda/context.hpp"

#include <cstring>

#include <algorithm>
#include "runtime/device/exit.hpp"

namespace heddle::detail::cu {

// A failure here shows in the call that needs the context.
Scope::Scope(CUctx_st* context) {
  CUctx_st* current = nullptr;
  driver().current_context(&current);
  has_pushed_ = current != context && driver().push_context(context) == success;
}

Scope::~Scope() {
  CUctx_st* popped = nullptr;
  if (has_pushed_) driver().pop_context(&popped);
}

// The primary context is never released: starting it again would take a large part of a second.
Context::Context(int device) {
  check(driver().retain_context(&handle, device), "opening the device");
  compute = add_stream();
}

Context::~Context() {
  if (is_exiting()) return;
  const Scope scope = enter();
  for (Stream stream : own_streams) driver().destroy_stream(stream);
}

Stream Context::add_stream(bool is_urgent) {
  const Scope scope = enter();
  Stream stream = nullptr;
  check(driver().create_stream(&stream, non_blocking, is_urgent ? -1 : 0), "creating a stream");
  return own_streams.emplace_back(stream);
}

CudaMarker::CudaMarker(const Backend& backend, ContextRef in, Stream stream, bool keeps_time)
    : Marker(&backend), context(std::move(in)) {
  const Scope scope = context->enter();
  check(driver().create_event(&event, keeps_time ? 0 : without_timing), "creating an event");
  const int status = driver().record(event, stream);
  if (status != success) driver().destroy_event(event);
  check(status, "queueing an event");
}

CudaMarker::~CudaMarker() {
  if (is_exiting()) return;
  const Scope scope = context->enter();
  driver().destroy_event(event);
}

void CudaMarker::wait() {
  const Scope scope = context->enter();
  check(driver().wait_for_event(event), "running queued work");
}

bool CudaMarker::is_reached() {
  const Scope scope = context->enter();
  return driver().query_event(event) == success;
}

std::optional<std::pair<std::int64_t, std::int64_t>> CudaMarker::times() {
  if (!begin) return std::nullopt;
  const Scope scope = context->enter();
  float start = 0, length = 0;
  if (driver().milliseconds(&start, origin->event, begin->event) != success ||
      driver().milliseconds(&length, begin->event, event) != success) {
    return std::nullopt;
  }
  const auto nanoseconds = [](float milliseconds) {
    return static_cast<std::int64_t>(1e6 * milliseconds);
  };
  return std::pair(nanoseconds(start), nanoseconds(start) + nanoseconds(length));
}

CudaModule::~CudaModule() {
  if (is_exiting()) return;
  const Scope scope = context->enter();
  driver().finish(context->compute);  // its kernels may still be queued
  driver().unload_module(handle);
}

void CudaFunction::bind(int position, const Buffer& buffer) {
  const Address address = address_of(buffer);
  bind(position, std::as_bytes(std::span(&address, 1)));
}

void CudaFunction::bind_changing(int position, std::span<const std::byte> value) {
  bind(position, value);
  if (std::ranges::count(changing_arguments, position) == 0) changing_arguments.push_back(position);
}

void CudaFunction::bind(int position, std::span<const std::byte> value) {
  if (position >= std::ssize(arguments)) arguments.resize(position + 1);
  std::memcpy(&arguments[position], value.data(), value.size());
}

}  // namespace heddle::detail::cu
