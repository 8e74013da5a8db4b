// Splits the text of `printf` and `raw` into pieces and holes.
#include <algorithm>
#include <heddle/elements/escape.hpp>

#include "elements/fail.hpp"
#include "elements/kernel_recorder.hpp"

namespace heddle::detail {
namespace {

/// Consumes what follows a '%', and returns the conversion without its length modifier.
std::string take_conversion(std::string_view& format, Type type) {
  const auto take = [&](std::string_view allowed) {
    const std::string_view taken = format.substr(0, format.find_first_not_of(allowed));
    format.remove_prefix(taken.size());
    return taken;
  };
  std::string conversion = "%";
  conversion += take("-+ #0");
  conversion += take("0123456789");
  if (format.starts_with('.')) {
    format.remove_prefix(1);
    conversion += '.';
    conversion += take("0123456789");
  }
  take("hlz");
  const std::string_view suitable = is_floating(type) ? "fFeEgGaA" : "diuoxX";
  if (format.empty() || suitable.find(format.front()) == std::string_view::npos) {
    fail("printf: \"{}{}\" does not print a {}: end it with one of {}", conversion,
         format.substr(0, 1), name_of(type), suitable);
  }
  conversion += format.front();
  format.remove_prefix(1);
  return conversion;
}

}  // namespace

void record_print(std::string_view format, std::span<const NodeRef> values) {
  require_kernel("printf", {});
  auto node = new_node(Op::print, Type::boolean);
  Text text{{""}, {}, false};
  while (!format.empty()) {
    if (format.front() != '%' || format.starts_with("%%")) {
      text.pieces.back() += format.front();
      format.remove_prefix(format.front() == '%' ? 2 : 1);
      continue;
    }
    const std::size_t next = text.holes.size();
    if (next == values.size()) fail("printf has more conversions than its {} values", next);
    format.remove_prefix(1);
    text.holes.push_back({static_cast<int>(next), {}, take_conversion(format, values[next]->type)});
    text.pieces.emplace_back();
    add_operand(*node, values[next]);
  }
  if (text.holes.size() != values.size()) {
    fail("printf has {} conversions for {} values", text.holes.size(), values.size());
  }
  node->payload = std::make_shared<const Text>(std::move(text));
  pin(std::move(node));
}

NodeRef record_raw(const Type* result, std::string_view source,
                   std::span<const RawOperand> operands, Where where) {
  require_kernel("raw text", where);
  std::vector<std::string> marks;
  for (const RawOperand& operand : operands) {
    std::string mark = fmt::format("{{{}}}", operand.name);
    if (source.find(mark) == std::string_view::npos) fail(where, "the raw text has no {}", mark);
    if (std::ranges::count(marks, mark) != 0) fail(where, "two operands are called {}", mark);
    marks.push_back(std::move(mark));
  }
  auto node = new_node(Op::raw, result != nullptr ? *result : Type::boolean);
  Text text{{""}, {}, result != nullptr};
  while (!source.empty()) {
    const auto mark = std::ranges::find_if(marks, [&](auto& m) { return source.starts_with(m); });
    if (mark == marks.end()) {
      text.pieces.back() += source.front();
      source.remove_prefix(1);
      continue;
    }
    const RawOperand& operand = operands[static_cast<std::size_t>(mark - marks.begin())];
    if (operand.value) {
      text.holes.push_back({static_cast<int>(node->operands.size()), {}, {}});
      add_operand(*node, operand.value);
    } else {
      const View& field = live(operand.field, where);
      if (field.grid->shape.rank != 1 || field.placement.axes[0].step != 1 ||
          field.shape.rank != 1 || field.grid->layout.is_blocked() ||
          field.grid->cell_bytes != size_of(field.placement.type)) {
        fail(where,
             "raw text takes a pointer only to a contiguous Array, not to {}: pass u.at(x, y)",
             describe(field));
      }
      text.holes.push_back({-1, operand.field, {}});
    }
    text.pieces.emplace_back();
    source.remove_prefix(mark->size());
  }
  node->payload = std::make_shared<const Text>(std::move(text));
  return pin(std::move(node), where);
}

}  // namespace heddle::detail
