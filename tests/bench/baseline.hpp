#pragma once

#include <CL/opencl.hpp>
#include <cstddef>
#include <heddle/heddle.hpp>
#include <map>
#include <string>
#include <vector>

namespace bench {

// Runs the hand-written kernels of kernels.cl through plain OpenCL, on the device that Heddle uses.
class Baseline {
 public:
  explicit Baseline(const heddle::Device& device);

  cl::Kernel kernel(const std::string& flags, const std::string& name, const auto&... arguments) {
    cl::Kernel result(build(flags), name.c_str());
    cl_uint index = 0;
    (result.setArg(index++, arguments), ...);
    return result;
  }

  void launch(const cl::Kernel& kernel, const cl::NDRange& global, const cl::NDRange& local) {
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, global, local);
  }

  const cl::CommandQueue& queue() const { return queue_; }
  void wait() { queue_.finish(); }

  cl::Buffer filled(std::size_t count, float value);
  cl::Buffer copy_of(const std::vector<float>& values);

  // `first` and `count` are in elements.
  template <class T>
  void write(const cl::Buffer& buffer, const std::vector<T>& values, std::size_t first = 0) {
    queue_.enqueueWriteBuffer(buffer, CL_TRUE, first * sizeof(T), values.size() * sizeof(T),
                              values.data());
  }

  template <class T = float>
  std::vector<T> read(const cl::Buffer& buffer, std::size_t count, std::size_t first = 0) {
    std::vector<T> values(count);
    queue_.enqueueReadBuffer(buffer, CL_TRUE, first * sizeof(T), count * sizeof(T), values.data());
    return values;
  }

 private:
  cl::Program build(const std::string& flags);

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::map<std::string, cl::Program> programs_;  // by their flags
};

}  // namespace bench
