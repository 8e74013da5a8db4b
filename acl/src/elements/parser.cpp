// Reads the expressions of OpenCL C. Pasting their text into a kernel would lose their types.
#include "elements/parser.hpp"

#include <acl/detail/operations.h>

#include <charconv>
#include <limits>
#include <numbers>
#include <utility>

namespace acl::detail {
namespace {

constexpr int max_depth = 256;

struct Infix {
  std::string_view name;
  int precedence;  // 0 for an assignment
};

/// Longer names come before their prefixes.
constexpr Infix infixes[] = {{"<<=", 0}, {">>=", 0}, {"+=", 0}, {"-=", 0}, {"*=", 0}, {"/=", 0},
                             {"%=", 0},  {"&=", 0},  {"|=", 0}, {"^=", 0}, {"||", 2}, {"&&", 3},
                             {"==", 7},  {"!=", 7},  {"<=", 8}, {">=", 8}, {"<<", 9}, {">>", 9},
                             {"=", 0},   {"?", 1},   {"|", 4},  {"^", 5},  {"&", 6},  {"<", 8},
                             {">", 8},   {"+", 10},  {"-", 10}, {"*", 11}, {"/", 11}, {"%", 11}};

template <class T>
Element constant(T value) {
  return element_of(constant_formula(typeToTypeID<T>(), &value));
}

Element named_constant(std::string_view name) {
  using Float = std::numeric_limits<float>;
  if (name == "index") return element_of(index_formula(0));
  if (name == "groupID") return element_of(group_id_formula(0));
  if (name == "M_PI") return constant(std::numbers::pi);
  if (name == "M_PI_F") return constant(std::numbers::pi_v<float>);
  if (name == "M_E") return constant(std::numbers::e);
  if (name == "M_E_F") return constant(std::numbers::e_v<float>);
  if (name == "INFINITY") return constant(Float::infinity());
  if (name == "NAN") return constant(Float::quiet_NaN());
  if (name == "FLT_MAX" || name == "MAXFLOAT") return constant(Float::max());
  if (name == "FLT_MIN") return constant(Float::min());
  if (name == "FLT_EPSILON") return constant(Float::epsilon());
  return nullptr;
}

std::optional<TypeID> type_called(std::string_view name) {
  const auto* found = std::ranges::find(type_names, name);
  if (found == std::end(type_names)) return std::nullopt;
  return static_cast<TypeID>(found - type_names);
}

class Parser {
 public:
  explicit Parser(const Formula& source) : source_(source), rest_(source.text) {}

  Element statements() {
    std::vector<Element> parts;
    do {
      parts.push_back(expression(0));
    } while (take(";") && !at_end());
    if (!at_end()) stop("an operator");
    return parts.size() == 1 ? parts[0] : element_of(operation(Kind::sequence, "", parts));
  }

 private:
  [[noreturn]] void stop(std::string_view expected) const {
    fail("in \"{}\", {} is expected at character {}", source_.text, expected,
         source_.text.size() - rest_.size() + 1);
  }

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool take(std::string_view token) {
    if (at_end() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) stop(fmt::format("\"{}\"", token));
  }

  std::string_view take_word() {
    if (at_end()) return {};
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_name_character));
    rest_.remove_prefix(word.size());
    return word;
  }

  /// Every recursion passes through here.
  template <class Read>
  Element nested(Read read) {
    if (++depth_ > max_depth) fail("a parser's text nests more than {} deep", max_depth);
    Element result = read();
    --depth_;
    return result;
  }

  Element expression(int least) {
    Element left = operand();
    while (!at_end()) {
      const auto* op =
          std::ranges::find_if(infixes, [&](auto& each) { return rest_.starts_with(each.name); });
      if (op == std::end(infixes) || op->precedence < least) break;
      take(op->name);
      const auto next = [&](int precedence) {
        return nested([&] { return expression(precedence); });
      };
      if (op->name == "?") {
        const Element if_true = next(0);
        expect(":");
        left = element_of(operation(Kind::choice, "?", {left, if_true, next(1)}));
      } else {
        const Element right = next(op->precedence == 0 ? 0 : op->precedence + 1);
        left = std::make_shared<ElementGenericBinary>(left, right, std::string(op->name));
      }
    }
    return left;
  }

  Element operand() {
    const auto inner = [&] { return nested([&] { return operand(); }); };
    for (const char* name : {"++", "--", "-", "+", "!", "~"}) {
      if (take(name)) return std::make_shared<ElementGenericUnary>(inner(), name, false);
    }
    const std::string_view before = rest_;
    if (take("(")) {
      const auto type = type_called(take_word());
      if (type && take(")")) return std::make_shared<ElementConvert>(inner(), *type, false);
      rest_ = before;
    }
    Element value = primary();
    for (const auto& [name, undo] : {std::pair("++", "-"), std::pair("--", "+")}) {
      if (!take(name)) continue;
      const Element stepped = std::make_shared<ElementGenericUnary>(value, name, false);
      return std::make_shared<ElementGenericBinary>(stepped, constant(1), undo);
    }
    return value;
  }

  Element primary() {
    if (take("(")) {
      Element inner = nested([&] { return expression(0); });
      expect(")");
      return inner;
    }
    if (Element element = named_element()) return element;
    if (rest_.find_first_of("0123456789.") == 0) return number();
    const std::string_view word = take_word();
    if (word.empty()) stop("an operand");
    if (take("(")) return call(word);
    if (Element known = named_constant(word)) return known;
    fail("in \"{}\", no element is called {}", source_.text, word);
  }

  Element named_element() {
    Element found;
    std::size_t length = 0;
    for (std::size_t i = 0; i < source_.names.size(); ++i) {
      const std::string& name = source_.names[i];
      if (name.size() <= length || !rest_.starts_with(name)) continue;
      if (name.size() < rest_.size() && is_name_character(rest_[name.size()])) continue;
      found = source_.operands[i];
      length = name.size();
    }
    rest_.remove_prefix(length);
    return found;
  }

  Element call(std::string_view name) {
    std::vector<Element> arguments;
    do {
      arguments.push_back(nested([&] { return expression(0); }));
    } while (take(","));
    expect(")");
    if (name.starts_with("convert_") && arguments.size() == 1) {
      if (const auto type = type_called(name.substr(name.find('_') + 1))) {
        return std::make_shared<ElementConvert>(arguments[0], *type);
      }
    }
    return element_of(operation(Kind::call, std::string(name), arguments));
  }

  template <class T, class... Base>
  T digits(Base... base) {
    T value{};
    const auto [end, problem] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base...);
    if (problem != std::errc()) stop("a number that its type can hold");
    rest_ = {end, rest_.data() + rest_.size()};
    return value;
  }

  bool take_suffix(std::string_view letters) {
    if (rest_.find_first_of(letters) != 0) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Element number() {
    const std::size_t whole = rest_.find_first_not_of("0123456789");
    if (whole != std::string_view::npos && rest_.find_first_of(".eE") == whole) {
      const std::string_view start = rest_;
      const auto value = digits<double>();
      if (!take_suffix("fF")) return constant(value);
      const std::string_view after = std::exchange(rest_, start);
      Element single = constant(digits<float>());
      rest_ = after;
      return single;
    }
    const int base = take("0x") || take("0X") ? 16 : rest_.starts_with('0') ? 8 : 10;
    const auto value = digits<std::int64_t>(base);
    const bool is_unsigned = take_suffix("uU");
    const bool is_long = take_suffix("lL");
    if (!is_long && !is_unsigned && std::in_range<std::int32_t>(value)) {
      return constant(static_cast<std::int32_t>(value));
    }
    if (!is_long && (is_unsigned || base != 10) && std::in_range<std::uint32_t>(value)) {
      return constant(static_cast<std::uint32_t>(value));
    }
    if (is_unsigned) stop("a number that is no ulong");
    return constant(value);
  }

  const Formula& source_;
  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

Element parse_text(const Formula& source) { return Parser(source).statements(); }

}  // namespace acl::detail
