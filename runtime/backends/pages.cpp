#include <cstdlib>

#include "elements/fail.hpp"
#include "elements/shape.hpp"
#include "runtime/backends/backend.hpp"

namespace heddle::detail {

std::shared_ptr<void> allocate_pages(std::int64_t bytes) {
  constexpr std::int64_t page = 4096;
  void* start = std::aligned_alloc(page, round_up(bytes + 1, page));
  if (start == nullptr) fail("the host is out of memory: it cannot allocate {} bytes", bytes);
  return {start, std::free};
}

}  // namespace heddle::detail
