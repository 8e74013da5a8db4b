// OpenCL's objects behind the backend's interface.
#pragma once

#include <map>

#include "runtime/backends/opencl/api.hpp"
#include "runtime/device/exit.hpp"

namespace heddle::detail {

/// Holds an OpenCL object, and leaves it alone if the driver may already have shut down.
template <class Object>
struct Held : Object {
  Held() = default;
  Held(Object object) : Object(std::move(object)) {}
  Held(const Held&) = delete;
  Held& operator=(Object object) {
    Object::operator=(std::move(object));
    return *this;
  }
  ~Held() {
    if (is_exiting()) (*this)() = nullptr;
  }
};

struct ClBuffer final : Buffer {
  ClBuffer(std::int64_t bytes, cl::Buffer buffer) : Buffer(bytes), memory(std::move(buffer)) {}
  Held<cl::Buffer> memory;
};

inline const cl::Buffer& memory_of(const Buffer& buffer) {
  return static_cast<const ClBuffer&>(buffer).memory;
}

struct ClModule final : Module {
  ClModule(cl::Program built, std::size_t size) : program(std::move(built)), bytes(size) {}
  Held<cl::Program> program;
  std::size_t bytes;  // of what it was made from
  /// For each kernel, the most items that it has had along an axis. Under the device's lock.
  mutable std::map<std::string, std::shared_ptr<std::size_t>> widest_launches;
};

struct ClFunction final : Function {
  explicit ClFunction(cl::Kernel made) : kernel(std::move(made)) {}
  void bind(int position, const Buffer& buffer) override {
    bound = std::max(bound, position + 1);
    check(kernel.setArg(position, memory_of(buffer)), "binding a buffer");
  }
  void bind(int position, std::span<const std::byte> value) override {
    bound = std::max(bound, position + 1);
    check(kernel.setArg(position, value.size(), value.data()), "binding a number");
  }
  std::int64_t max_group_size() const override { return group_limit; }

  Held<cl::Kernel> kernel;
  std::int64_t group_limit = 0;
  int parameters = 0;
  int bound = 0;  // the plan's arguments; any others say where a part of a launch starts
  std::optional<std::array<cl_long, 3>> first_group;  // as it is bound
  std::size_t module_bytes = 0;
  std::shared_ptr<std::size_t> widest_launch;
};

struct ClMarker final : Marker {
  ClMarker(const Backend& backend, cl::Event made) : Marker(&backend), event(std::move(made)) {}
  void wait() override { check(event.wait(), "running queued work"); }
  /// Work that has failed is never reached, so that someone waits for it and learns why.
  bool is_reached() override {
    cl_int state = CL_QUEUED;
    return event.getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &state) == CL_SUCCESS &&
           state == CL_COMPLETE;
  }
  std::optional<std::pair<std::int64_t, std::int64_t>> times() override {
    cl_ulong start = 0, end = 0;
    if (event.getProfilingInfo(CL_PROFILING_COMMAND_START, &start) != CL_SUCCESS ||
        event.getProfilingInfo(CL_PROFILING_COMMAND_END, &end) != CL_SUCCESS) {
      return std::nullopt;
    }
    return std::pair(static_cast<std::int64_t>(start), static_cast<std::int64_t>(end));
  }
  Held<cl::Event> event;
};

}  // namespace heddle::detail
