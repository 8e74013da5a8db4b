#include "text/terms.hpp"

#include <acl/detail/operations.h>

#include <array>
#include <cctype>
#include <unordered_set>

#include "text/parser.hpp"

namespace acl::detail {
namespace {

constexpr std::size_t widths[] = {2, 3, 4, 8, 16};

std::string describe(TermType type) {
  return fmt::format("{}{}", opencl_name(type.lane),
                     type.width > 1 ? std::to_string(type.width) : "");
}

std::string describe(const Term& term) {
  return term.is_vector() ? describe(TermType{term.type, term.lanes.size()}) : "scalar";
}

bool assigns(const Element& value) {
  if (!formula_of(value).has_effect) return false;
  std::unordered_set<const Formula*> seen;
  bool is_found = false;
  walk(value, seen, [&](const Element& part) {
    const Formula& f = formula_of(part);
    is_found = is_found || f.kind == Kind::assignment || f.kind == Kind::atomic ||
               (f.kind == Kind::parsed && assigns(parse_text(f)));
  });
  return is_found;
}

/// Empty if the selector is malformed. A lane that it names may be beyond the vector.
std::vector<std::size_t> lanes_called(std::string_view selector, std::size_t width) {
  std::vector<std::size_t> lanes;
  if (selector == "lo" || selector == "hi" || selector == "even" || selector == "odd") {
    // Three lanes count as four, of which the last is undefined.
    const std::size_t half = (width + 1) / 2, step = selector == "lo" || selector == "hi" ? 1 : 2;
    const std::size_t first = selector == "hi" ? half : selector == "odd" ? 1 : 0;
    for (std::size_t i = 0; i < half; ++i) lanes.push_back(std::min(first + step * i, width - 1));
    return lanes;
  }
  const bool is_numeric = selector.starts_with('s') || selector.starts_with('S');
  const std::string_view names = is_numeric ? "0123456789abcdef" : "xyzw";
  for (const char name : selector.substr(is_numeric ? 1 : 0))
    lanes.push_back(names.find(static_cast<char>(std::tolower(name))));
  return lanes;
}

}  // namespace

std::optional<TermType> term_type_called(std::string_view name) {
  const std::size_t letters = std::min(name.find_first_of("0123456789"), name.size());
  const auto lane = type_called(name.substr(0, letters));
  if (!lane) return std::nullopt;
  if (letters == name.size()) return TermType{*lane};
  for (const std::size_t width : widths) {
    if (name.substr(letters) == std::to_string(width) && lane != core::Type::boolean)
      return TermType{*lane, width};
  }
  return std::nullopt;
}

Term::Term(core::Type lane_type, std::vector<Element> values)
    : lanes(std::move(values)), type(lane_type) {
  for (Element& value : lanes) value = cast(type, is_vector() ? repeatable(value) : value);
}

const Element& Term::scalar() const {
  if (is_vector()) {
    fail("a {} stands where one number is needed: pick a lane, as with .x", describe(*this));
  }
  return lanes[0];
}

Element call(std::string_view name, const std::vector<Element>& operands) {
  return element_of(operation(Kind::call, std::string(name), operands));
}

Element infix(const Element& a, std::string_view name, const Element& b) {
  return std::make_shared<ElementGenericBinary>(a, b, std::string(name));
}

Element choice(const Element& condition, const Element& if_true, const Element& if_false) {
  return element_of(operation(Kind::choice, "?", {condition, if_true, if_false}));
}

Element cast(core::Type type, const Element& value) {
  if (type == core::Type::boolean) return infix(value, "!=", constant(0));
  return call(fmt::format("convert_{}", opencl_name(type)), {value});
}

const Element& repeatable(const Element& value) {
  if (assigns(value)) {
    fail(
        "an operand of a vector, or of a function with two results, cannot assign: put a ; after "
        "that");
  }
  return value;
}

std::optional<TermType> vector_type_of(std::span<const Term> operands) {
  const auto first = std::ranges::find_if(operands, &Term::is_vector);
  if (first == operands.end()) return std::nullopt;
  for (const Term& other : operands) {
    if (other.is_vector() && other.lanes.size() != first->lanes.size())
      fail("a {} and a {} differ in width", describe(*first), describe(other));
  }
  return TermType{first->type, first->lanes.size()};
}

Element is_set(const Term& mask, std::size_t lane) {
  const Element& value = mask.lane(lane);
  return infix(mask.is_vector() ? cast(signed_type(bits_of(mask.type)), value) : value, "<",
               constant(0));
}

Term construct(TermType type, std::span<const Term> parts) {
  std::vector<Element> lanes;
  for (const Term& part : parts) lanes.insert(lanes.end(), part.lanes.begin(), part.lanes.end());
  if (lanes.size() == 1) lanes = std::vector(type.width, lanes[0]);
  if (lanes.size() != type.width)
    fail("a {} cannot be made of {} numbers", describe(type), lanes.size());
  return {type.lane, std::move(lanes)};
}

Term swizzle(const Term& vector, std::string_view selector) {
  const std::size_t width = vector.lanes.size();
  const std::vector<std::size_t> lanes = lanes_called(selector, width);
  if (!vector.is_vector() || lanes.empty() || std::ranges::max(lanes) >= width) {
    fail("a {} has no .{}", describe(vector), selector);
  }
  return by_lane({vector.type, lanes.size()},
                 [&](std::size_t i) { return vector.lanes[lanes[i]]; });
}

Term prefix_term(std::string_view name, const Term& a) {
  const auto lane = [&](std::size_t i) -> Element {
    return std::make_shared<ElementGenericUnary>(a.lane(i), std::string(name), false);
  };
  if (!a.is_vector()) return lane(0);
  const TermType type{a.type, a.lanes.size()};
  return name == "!" ? mask(type, lane) : by_lane(type, lane);
}

Term infix_term(const Term& a, std::string_view name, const Term& b) {
  const auto lane = [&](std::size_t i) { return infix(a.lane(i), name, b.lane(i)); };
  if (name == ",") {
    const auto after_a = [&](std::size_t i) { return infix(a.lane(0), name, b.lane(i)); };
    return b.is_vector() ? by_lane({b.type, b.lanes.size()}, after_a) : after_a(0);
  }
  const auto type = vector_type_of(std::array{a, b});
  if (!type) return lane(0);
  if (name == "<<" || name == ">>") {
    // A narrow lane is not promoted, so its own width bounds the count.
    const Element most = constant(bits_of(type->lane) - 1);
    return by_lane(
        *type, [&](std::size_t i) { return infix(a.lane(i), name, infix(b.lane(i), "&", most)); });
  }
  if (a.is_vector() && b.is_vector() && a.type != b.type) {
    fail("{} needs vectors of one type, not a {} and a {}", name, describe(a), describe(b));
  }
  const bool is_arithmetic = name.size() == 1 && name != "<" && name != ">";
  return is_arithmetic ? by_lane(*type, lane) : mask(*type, lane);
}

Term choice_term(const Term& condition, const Term& if_true, const Term& if_false) {
  const auto lane = [&](std::size_t i) {
    return choice(condition.is_vector() ? is_set(condition, i) : condition.scalar(),
                  if_true.lane(i), if_false.lane(i));
  };
  const auto type = vector_type_of(std::array{if_true, if_false, condition});
  if (!type) return lane(0);
  if (!if_true.is_vector() && !if_false.is_vector()) {
    fail("a choice by a {} needs a vector on one side: cast it", describe(condition));
  }
  return by_lane(*type, lane);
}

}  // namespace acl::detail
