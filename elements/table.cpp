#include <cstring>

#include "elements/fail.hpp"
#include "elements/node.hpp"

namespace heddle::detail {

ScratchRef make_table(Type stored, std::span<const std::byte> values) {
  if (values.empty()) fail("a Table needs at least one value");
  const auto width = static_cast<std::size_t>(size_of(stored));
  Scratch table{ScratchKind::table, loaded_type(stored), 0, 0, {}};
  for (std::size_t at = 0; at < values.size(); at += width) {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &values[at], width);
    if (stored == Type::f16) {
      bits = floating_literal(Type::f32, half::from_bits(static_cast<std::uint16_t>(bits)));
    }
    table.entries.push_back(is_integer(stored) ? wrap_literal(stored, bits) : bits);
  }
  table.size = std::ssize(table.entries);
  return std::make_shared<const Scratch>(std::move(table));
}

}  // namespace heddle::detail
