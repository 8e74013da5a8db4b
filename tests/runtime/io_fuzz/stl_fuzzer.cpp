#include <cmath>
#include <cstdlib>
#include <heddle/elements/error.hpp>

#include "runtime/io/stl_format.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) try {
  const heddle::Mesh mesh = heddle::detail::parse_stl({bytes, size}, "fuzz");
  if (mesh.triangles.empty()) std::abort();
  for (const auto& triangle : mesh.triangles) {
    for (const auto& [x, y, z] : triangle) {
      if (!std::isfinite(x) || !std::isfinite(y) || !std::isfinite(z)) std::abort();
    }
  }
  return 0;
} catch (const heddle::Error&) {
  return 0;
}
