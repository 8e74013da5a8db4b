#include "runtime/backends/cuda/cufft_callbacks.hpp"

#include <fmt/core.h>

namespace heddle::detail::cu {
namespace {

// The compiler takes such an asm for a pure function, so a work-item reads each address once.
constexpr const char* table_reader = R"(using Number = {};
using Cell = {};
static __device__ __forceinline__ Number* entry(void* table, int k) {{
  Number* address;
  asm("ld.global.nc.u64 %0, [%1];" : "=l"(address) : "l"(__cvta_generic_to_global(table) + 8 * k));
  __builtin_assume(__isGlobal(address));
  return address;
}}
)";

std::string callback_preamble(Type type, const FourierEnd& end) {
  const std::string number = type == Type::f64 ? "double" : "float";
  return fmt::format(table_reader, number, end.parts == 2 ? number + "2" : number);
}

/// Declares `at`, the number at which the cell with the dense index `cell` starts.
std::string place_of_cell(const FourierEnd& end) {
  const bool is_narrow = end.span() <= std::numeric_limits<std::uint32_t>::max();
  const char* index = is_narrow ? "unsigned" : "unsigned long long";
  std::string text = fmt::format("  using Index = {};\n  const Index at = Index(cell) * Index({})",
                                 index, end.strides[0]);
  std::int64_t cells = 1;
  for (int axis = 1; axis < end.shape.rank; ++axis) {
    cells *= end.shape[axis - 1];
    const std::int64_t gap = end.strides[axis] - end.strides[axis - 1] * end.shape[axis - 1];
    if (gap != 0) text += fmt::format(" + Index(cell) / Index({}) * Index({})", cells, gap);
  }
  return text + ";\n";
}

}  // namespace

std::string load_callback_text(const FourierRequest& request) {
  return fmt::format(
      "{}__device__ Cell {}(void*, unsigned long long cell, void* table, void*) {{\n{}"
      "  return {};\n}}\n",
      callback_preamble(request.type, request.from), load_callback_name,
      place_of_cell(request.from),
      request.from.is_split ? "{entry(table, 0)[at], entry(table, 1)[at]}"
                            : "*(const Cell*)(entry(table, 0) + at)");
}

std::string store_callback_text(const FourierRequest& request) {
  std::string body = place_of_cell(request.to);
  if (request.divides) {
    body += fmt::format("  const Number scale = Number(1.0 / {});\n", request.signal().cells());
    body += request.to.parts == 2 ? "  value = {value.x * scale, value.y * scale};\n"
                                  : "  value *= scale;\n";
  }
  if (request.to.is_split) {
    body += "  entry(table, 2)[at] = value.x;\n  entry(table, 3)[at] = value.y;\n";
  } else {
    body += request.to.is_dense() ? "  ((Cell*)data)[cell] = value;\n"
                                  : "  *(Cell*)(entry(table, 2) + at) = value;\n";
  }
  return fmt::format(
      "{}__device__ void {}(void* data, unsigned long long cell, Cell value, void* table, void*) "
      "{{\n{}}}\n",
      callback_preamble(request.type, request.to), store_callback_name, body);
}

}  // namespace heddle::detail::cu
