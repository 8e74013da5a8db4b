// Ways out of the language, in a kernel written for one work-item: printing and raw OpenCL C.
#pragma once

#include <heddle/elements/element.hpp>
#include <initializer_list>
#include <string>
#include <string_view>

namespace heddle {
namespace detail {

/// A value, or a whole field, that raw text refers to as `{name}`.
struct RawOperand {
  template <Operand X>
  RawOperand(std::string_view name, const X& operand) : name(name) {
    if constexpr (requires { operand.shape(); }) {
      field = Inside::handle(operand);
    } else {
      value = node_of(operand);
    }
  }

  std::string_view name;
  NodeRef value;
  ViewRef field;
};

void record_print(std::string_view format, std::span<const NodeRef> values);
/// Without a `result` the text is a statement.
NodeRef record_raw(const Type* result, std::string_view source,
                   std::span<const RawOperand> operands, Where where);

}  // namespace detail

/// Prints from the device. Each conversion must suit its value: `%d` or `%x` any integer, `%g`,
/// `%f` or `%e` a floating one. Length modifiers are filled in.
template <class... X>
  requires(sizeof...(X) == 0 || detail::Operands<X...>)
void printf(std::string_view format, const X&... values) {
  const std::array<detail::NodeRef, sizeof...(X)> nodes{detail::node_of(values)...};
  detail::record_print(format, nodes);
}

/// OpenCL C for one work-item: an expression of type `T`, or statements if `T` is void.
/// `{name}` stands for that operand; a field stands for a pointer to its first element.
/// For example `raw<float>("native_sin({x})", {{"x", angle}})`.
template <class T = void>
auto raw(std::string_view text, std::initializer_list<detail::RawOperand> operands = {},
         detail::Where where = detail::Where::current()) {
  const std::span all(operands.begin(), operands.size());
  if constexpr (std::is_void_v<T>) {
    detail::record_raw(nullptr, text, all, where);
  } else {
    return Expr<T>(detail::Inside{}, detail::record_raw(&detail::type_of<T>, text, all, where));
  }
}

}  // namespace heddle
