#include <cstdlib>
#include <heddle/elements/error.hpp>

#include "runtime/io/npy_format.hpp"

// What is accepted must survive being written and read again.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace heddle::detail;
  NpyArray array;
  try {
    array = parse_npy({bytes, size}, "fuzz");
  } catch (const heddle::Error&) {
    return 0;
  }
  const std::string numbers = native_numbers(array), file = npy_header(array) + numbers;
  const NpyArray again = parse_npy(file, "copy");
  if (again.data != numbers || again.shape != array.shape || again.type != array.type) std::abort();
  return 0;
}
