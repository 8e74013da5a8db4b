// Reads the expressions of OpenCL C. Pasting their text into a kernel would lose their types.
#include "text/parser.hpp"

#include <bit>
#include <utility>

#include "text/calls.hpp"
#include "text/literals.hpp"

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

/// C's other names for OpenCL's types.
constexpr std::pair<std::string_view, std::string_view> type_aliases[] = {
    {"unsigned", "uint"},
    {"unsigned int", "uint"},
    {"unsigned char", "uchar"},
    {"unsigned short", "ushort"},
    {"unsigned short int", "ushort"},
    {"unsigned long", "ulong"},
    {"unsigned long int", "ulong"},
    {"signed", "int"},
    {"signed int", "int"},
    {"signed char", "char"},
    {"short int", "short"},
    {"long int", "long"},
    {"size_t", "ulong"},
    {"uintptr_t", "ulong"},
    {"ptrdiff_t", "long"},
    {"intptr_t", "long"}};

class Parser {
 public:
  explicit Parser(const Formula& source) : source_(source), rest_(source.text) {}

  Element statements() {
    std::vector<Element> parts;
    do {
      parts.push_back(with_commas().scalar());
    } while (take(";") && !at_end());
    if (!at_end()) stop("an operator");
    return parts.size() == 1 ? parts[0] : element_of(operation(Kind::sequence, "", parts));
  }

 private:
  [[noreturn]] void stop(std::string_view expected) const {
    fail("in \"{}\", {} is expected at character {}", source_.text, expected,
         source_.text.size() - rest_.size() + 1);
  }

  /// Skips spaces and comments.
  bool at_end() {
    while (true) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
      if (rest_.starts_with("//")) {
        rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
      } else if (rest_.starts_with("/*")) {
        const std::size_t end = rest_.find("*/", 2);
        if (end == std::string_view::npos) stop("a comment that ends");
        rest_.remove_prefix(end + 2);
      } else {
        return rest_.empty();
      }
    }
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

  /// Takes a type's name in parentheses, if one comes next.
  std::optional<TermType> take_type() {
    const std::string_view before = rest_;
    if (take("(")) {
      std::string name(take_word());
      for (auto word = take_word(); !word.empty(); word = take_word())
        name.append(" ").append(word);
      for (const auto& [alias, meaning] : type_aliases) {
        if (name == alias) name = meaning;
      }
      if (const auto type = term_type_called(name); type && take(")")) return type;
    }
    rest_ = before;
    return std::nullopt;
  }

  /// Every recursion passes through here.
  template <class Read>
  Term nested(Read read) {
    if (++depth_ > max_depth) fail("a parser's text nests more than {} deep", max_depth);
    Term result = read();
    --depth_;
    return result;
  }

  Term with_commas() {
    Term value = expression(0);
    while (take(",")) value = infix_term(value, ",", expression(0));
    return value;
  }

  Term expression(int least) {
    Term left = operand();
    while (!at_end()) {
      const auto* op =
          std::ranges::find_if(infixes, [&](auto& each) { return rest_.starts_with(each.name); });
      if (op == std::end(infixes) || op->precedence < least) break;
      take(op->name);
      const auto next = [&](int precedence) {
        return nested([&] { return expression(precedence); });
      };
      if (op->name == "?") {
        const Term if_true = nested([&] { return with_commas(); });
        expect(":");
        left = choice_term(left, if_true, next(1));
      } else if (op->precedence == 0) {
        left = infix(left.scalar(), op->name, next(0).scalar());
      } else {
        left = infix_term(left, op->name, next(op->precedence + 1));
      }
    }
    return left;
  }

  Term operand() {
    const auto inner = [&] { return nested([&] { return operand(); }); };
    for (const char* name : {"++", "--", "-", "+", "!", "~"}) {
      if (take(name)) return prefix_term(name, inner());
    }
    const auto type = take_type();
    if (!type) return with_suffixes(primary());
    if (type->width > 1 && take("(")) return with_suffixes(construct(*type, arguments({})));
    return construct(*type, std::vector{inner()});
  }

  Term with_suffixes(Term value) {
    while (take(".")) value = swizzle(value, take_word());
    for (const auto& [name, undo] : {std::pair("++", "-"), std::pair("--", "+")}) {
      if (take(name)) return infix_term(prefix_term(name, value), undo, constant(1));
    }
    return value;
  }

  Term primary() {
    if (take("(")) {
      Term inner = nested([&] { return with_commas(); });
      expect(")");
      return inner;
    }
    if (Element element = named_element()) return element;
    if (rest_.substr(0, 1).find_first_of("0123456789.") == 0) {
      if (Element number = take_number(rest_)) return number;
      stop("a number that its type can hold");
    }
    const std::string_view word = take_word();
    if (word.empty()) stop("an operand");
    if (word == "sizeof") return size_of_type();
    if (take("(")) return call_term(word, arguments(pointer_operand_of(word)));
    if (Element known = named_constant(word)) return known;
    fail("in \"{}\", no element is called {}", source_.text, word);
  }

  Element size_of_type() {
    const auto type = take_type();
    if (!type) stop("a type in parentheses");
    const int lanes = static_cast<int>(std::bit_ceil(type->width));
    return cast(core::Type::u64, constant(lanes * bits_of(type->lane) / 8));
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

  /// Up to and including the closing parenthesis. The one at `pointer` is an address.
  std::vector<Term> arguments(std::optional<std::size_t> pointer) {
    std::vector<Term> all;
    if (take(")")) return all;
    do {
      if (all.size() == pointer) expect("&");
      all.push_back(nested([&] { return expression(0); }));
    } while (take(","));
    expect(")");
    return all;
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
