#include "mirror.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace heddle::oracle {
namespace {

std::vector<Bits> values_of(Type stored, const Cells& cells) {
  std::vector<Bits> values;
  for (std::size_t at = 0; at < cells.size(); at += size_of(stored)) {
    values.push_back(load_value(stored, &cells[at]));
  }
  return values;
}

}  // namespace

void write_both(Interpreter& interpreter, const ViewRef& whole, const Cells& cells) {
  interpreter.cells(whole->grid) = cells;
  if (whole->shape.rank > 0) return write_cells(whole, cells.data(), whole->shape.cells(), {});
  const Type stored = whole->placement.type, type = loaded_type(stored);
  assign(whole, make_number(type, number_of(type, load_value(stored, cells.data()))));
}

void write_both_async(Interpreter& interpreter, const ViewRef& whole, const Cells& cells) {
  interpreter.cells(whole->grid) = cells;
  const HostRef block =
      make_host_block(device_of(whole), whole->shape.cells(), whole->grid->cell_bytes, {});
  std::ranges::copy(cells, static_cast<std::byte*>(host_access(block, true)));
  upload(whole, block, {});
}

std::vector<Bits> values_downloaded(const ViewRef& whole, const HostRef& block) {
  const auto* start = static_cast<const std::byte*>(host_access(block, false));
  return values_of(whole->placement.type,
                   {start, start + whole->shape.cells() * whole->grid->cell_bytes});
}

std::vector<Bits> values_on_device(const ViewRef& whole) {
  Cells cells(whole->shape.cells() * whole->grid->cell_bytes);
  read_cells(whole, cells.data(), {});
  return values_of(whole->placement.type, cells);
}

std::vector<Bits> values_in(Interpreter& interpreter, const ViewRef& whole) {
  return values_of(whole->placement.type, interpreter.cells(whole->grid));
}

bool same_value(Type type, Bits a, Bits b) {
  return a == b || (std::isnan(exact_value(type, a)) && std::isnan(exact_value(type, b)));
}

std::string differences(const ViewRef& whole, const std::vector<Bits>& got,
                        const std::vector<Bits>& expected) {
  const Type type = value_type_of(whole);
  std::string text;
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < std::ssize(got); ++i) {
    if (same_value(type, got[i], expected[i]) || ++count > 5) continue;
    const Coordinates cell = cell_at(whole->shape, i);
    text += fmt::format("  at {} it is {}, not {}\n",
                        describe(std::span(cell).first(whole->shape.rank)), text_of(type, got[i]),
                        text_of(type, expected[i]));
  }
  return count == 0 ? "" : fmt::format("{} has {} wrong cells:\n{}", describe(*whole), count, text);
}

bool is_lively(Type type, const std::vector<Bits>& values) {
  std::map<Bits, std::size_t> counts;
  std::size_t commonest = 0, finite = 0;
  for (const Bits value : values) {
    commonest = std::max(commonest, ++counts[value]);
    finite += std::isfinite(exact_value(type, value)) ? 1 : 0;
  }
  return 10 * commonest < 9 * values.size() && 2 * finite >= values.size();
}

}  // namespace heddle::oracle
