#include "elements/shape.hpp"

#include <fmt/format.h>

namespace heddle::detail {

std::string describe(const Shape& shape) {
  return shape.rank == 0 ? "one value" : fmt::format("{}", fmt::join(shape.used(), " x "));
}

std::string describe(std::span<const std::int64_t> coordinates) {
  return fmt::format("({})", fmt::join(coordinates, ", "));
}

}  // namespace heddle::detail
