#include <sys/mman.h>

#include <atomic>

#include "elements/fail.hpp"
#include "runtime/backends/opencl/api.hpp"

namespace heddle::detail {
namespace {

struct Pages {
  explicit Pages(std::size_t size)
      : bytes(size),
        start(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (start == MAP_FAILED) fail("the host is out of memory: it cannot allocate {} bytes", size);
#ifdef MADV_HUGEPAGE
    madvise(start, size, MADV_HUGEPAGE);
#endif
  }
  ~Pages() { munmap(start, bytes); }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  std::size_t bytes;
  void* start;
};

/// Fields that a kernel sweeps side by side would evict each other from the cache if all started
/// on a page, so each starts a different odd multiple of the alignment further in.
std::size_t stagger(std::size_t alignment) {
  static std::atomic<std::size_t> count = 0;
  return (count++ % 64) * (4096 / alignment + 1) * alignment;
}

}  // namespace

cl::Buffer make_host_buffer(const cl::Context& context, std::size_t bytes, std::size_t alignment) {
  const std::size_t offset = stagger(alignment);
  auto pages = std::make_unique<Pages>(bytes + offset);
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes,
                    static_cast<char*>(pages->start) + offset, &status);
  check(status, "allocating a buffer");
  const auto unmap = [](cl_mem /*buffer*/, void* owned) { delete static_cast<Pages*>(owned); };
  check(buffer.setDestructorCallback(unmap, pages.get()), "allocating a buffer");
  static_cast<void>(pages.release());
  return buffer;
}

}  // namespace heddle::detail
