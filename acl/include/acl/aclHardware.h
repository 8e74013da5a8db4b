// Devices, each known by its queue.
#ifndef ACLHARDWARE_H  // see detail/precedence.h
#define ACLHARDWARE_H

#include <acl/aclStdIncludes.h>
#include <acl/aclTypes.h>

#include <acl/cl.hpp>

namespace acl {

class Kernel;

extern const std::vector<std::string> TYPE;
extern const std::vector<unsigned char> TYPE_SIZE;
extern const std::vector<TypeID> TYPE_SELECT;

cl::Device getDevice(const CommandQueue& queue);
cl::Context getContext(const CommandQueue& queue);
std::string getPlatformVendor(const CommandQueue& queue);
std::string getDeviceName(const CommandQueue& queue);
std::string getDeviceVersion(const CommandQueue& queue);
std::string getDriverVersion(const CommandQueue& queue);
cl_device_type getDeviceType(const CommandQueue& queue);
cl_uint getNComputeUnits(const CommandQueue& queue);
/// In bytes.
unsigned int getAlignment(const CommandQueue& queue);
cl_device_local_mem_type getLocalMemoryType(const CommandQueue& queue);
cl_ulong getLocalMemorySize(const CommandQueue& queue);
/// The most work-items along a group's first axis.
std::size_t getMaxItemSize(const CommandQueue& queue);
cl_uint getVectorWidth(const CommandQueue& queue, TypeID type);
bool extensionAvailable(const CommandQueue& queue, Extension extension);
cl_device_fp_config doublePrecisionSupport(const CommandQueue& queue);
cl_ulong getKernelLocalMemSize(const Kernel& kernel);
cl_ulong getKernelPrivateMemSize(const Kernel& kernel);

namespace detail {

/// Stands for a `CommandQueue`: the one assigned to it, or else that of Heddle's best device.
class DefaultQueue {
 public:
  constexpr DefaultQueue() = default;
  DefaultQueue& operator=(const CommandQueue& queue) {
    chosen_ = queue;
    return *this;
  }

  operator const CommandQueue&() const;
  explicit operator bool() const { return get() != nullptr; }
  cl::CommandQueue* get() const { return static_cast<const CommandQueue&>(*this).get(); }
  cl::CommandQueue* operator->() const { return get(); }
  cl::CommandQueue& operator*() const { return *get(); }

  friend bool operator==(const DefaultQueue& a, const CommandQueue& b) {
    return a.get() == b.get();
  }
  friend bool operator==(const CommandQueue& a, const DefaultQueue& b) {
    return a.get() == b.get();
  }
  friend bool operator!=(const DefaultQueue& a, const CommandQueue& b) {
    return a.get() != b.get();
  }
  friend bool operator!=(const CommandQueue& a, const DefaultQueue& b) {
    return a.get() != b.get();
  }

 private:
  CommandQueue chosen_;
};

/// Stands for a vector of every device's queue.
class AllQueues {
 public:
  using List = std::vector<CommandQueue>;

  operator const List&() const { return list(); }
  std::size_t size() const { return list().size(); }
  bool empty() const { return list().empty(); }
  List::const_iterator begin() const { return list().begin(); }
  List::const_iterator end() const { return list().end(); }
  const CommandQueue& at(std::size_t i) const;
  const CommandQueue& operator[](std::size_t i) const { return at(i); }
  const CommandQueue& front() const { return at(0); }
  const CommandQueue& back() const { return at(size() - 1); }

 private:
  static const List& list();
};

}  // namespace detail

/// A device is opened when its queue is first asked for.
class Hardware {
 public:
  /// Takes the names that `getPlatformVendor` and `getDeviceName` give. An empty one matches all.
  void setDefaultQueue(const std::string& platform = "", const std::string& device = "");
  std::string getDevicesInfo() const;
  std::string getDefaultDeviceInfo() const;

  detail::AllQueues queues;
  detail::DefaultQueue defaultQueue;
};

extern Hardware hardware;

}  // namespace acl

#endif
