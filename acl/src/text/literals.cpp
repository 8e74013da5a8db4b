#include "text/literals.hpp"

#include <charconv>
#include <limits>
#include <map>
#include <numbers>
#include <utility>

#include "text/terms.hpp"

namespace acl::detail {
namespace {

/// Unlike ACL's unsigned constants, those of text keep their type.
template <class T>
Element literal(T value) {
  if constexpr (std::is_unsigned_v<T>) {
    return cast(core::type_of<T>, constant(static_cast<std::make_signed_t<T>>(value)));
  } else {
    return constant(value);
  }
}

template <class T, class Format>
std::optional<T> take_digits(std::string_view& text, Format format) {
  T value{};
  const auto [end, problem] =
      std::from_chars(text.data(), text.data() + text.size(), value, format);
  if (problem != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

bool take_letter(std::string_view& text, std::string_view letters) {
  if (text.substr(0, 1).find_first_of(letters) != 0) return false;
  text.remove_prefix(1);
  return true;
}

Element take_floating(std::string_view& text, std::chars_format format) {
  std::string_view digits = text;
  const auto value = take_digits<double>(text, format);
  if (!value) return nullptr;
  if (!take_letter(text, "fF")) return constant(*value);
  const auto single = take_digits<float>(digits, format);
  return single ? constant(*single) : nullptr;
}

/// It has the first type that holds it, among those that its suffix and base allow.
Element take_integer(std::string_view& text, int base) {
  const auto value = take_digits<std::uint64_t>(text, base);
  if (!value) return nullptr;
  bool is_unsigned = take_letter(text, "uU");
  const bool is_long = take_letter(text, "lL");
  is_unsigned = is_unsigned || take_letter(text, "uU");
  if (!is_long && !is_unsigned && std::in_range<std::int32_t>(*value))
    return literal(static_cast<std::int32_t>(*value));
  if (!is_long && (is_unsigned || base != 10) && std::in_range<std::uint32_t>(*value))
    return literal(static_cast<std::uint32_t>(*value));
  if (!is_unsigned && std::in_range<std::int64_t>(*value))
    return literal(static_cast<std::int64_t>(*value));
  return is_unsigned || base != 10 ? literal(*value) : nullptr;
}

using Constants = std::map<std::string, Element, std::less<>>;

template <class T>
void add_integer_limits(Constants& all, const std::string& name) {
  all[name + "_MIN"] = literal(+std::numeric_limits<T>::min());
  all[name + "_MAX"] = literal(+std::numeric_limits<T>::max());
  all["U" + name + "_MAX"] = literal(+std::numeric_limits<std::make_unsigned_t<T>>::max());
}

template <class T>
void add_floating(Constants& all, const std::string& name, const std::string& suffix) {
  using Limits = std::numeric_limits<T>;
  using namespace std::numbers;
  for (const auto& [limit, value] :
       {std::pair("_MAX", Limits::max()), {"_MIN", Limits::min()}, {"_EPSILON", Limits::epsilon()}})
    all[name + limit] = constant(value);
  for (const auto& [limit, value] : {std::pair("_DIG", Limits::digits10),
                                     {"_MANT_DIG", Limits::digits},
                                     {"_RADIX", Limits::radix},
                                     {"_MAX_EXP", Limits::max_exponent},
                                     {"_MIN_EXP", Limits::min_exponent},
                                     {"_MAX_10_EXP", Limits::max_exponent10},
                                     {"_MIN_10_EXP", Limits::min_exponent10}})
    all[name + limit] = constant(value);
  for (const auto& [number, value] : {std::pair("M_E", e),
                                      {"M_LOG2E", log2e},
                                      {"M_LOG10E", log10e},
                                      {"M_LN2", ln2},
                                      {"M_LN10", ln10},
                                      {"M_PI", pi},
                                      {"M_PI_2", pi / 2},
                                      {"M_PI_4", pi / 4},
                                      {"M_1_PI", inv_pi},
                                      {"M_2_PI", 2 * inv_pi},
                                      {"M_2_SQRTPI", 2 * inv_sqrtpi},
                                      {"M_SQRT2", sqrt2},
                                      {"M_SQRT1_2", sqrt2 / 2}})
    all[number + suffix] = constant(static_cast<T>(value));
}

Constants predefined() {
  using Float = std::numeric_limits<float>;
  Constants all{{"index", element_of(index_formula(0))},
                {"groupID", element_of(group_id_formula(0))},
                {"true", constant(1)},
                {"false", constant(0)},
                {"CHAR_BIT", constant(8)},
                {"MAXFLOAT", constant(Float::max())},
                {"INFINITY", constant(Float::infinity())},
                {"HUGE_VALF", constant(Float::infinity())},
                {"HUGE_VAL", constant(std::numeric_limits<double>::infinity())},
                {"NAN", constant(Float::quiet_NaN())}};
  add_integer_limits<std::int8_t>(all, "CHAR");
  all["SCHAR_MIN"] = all["CHAR_MIN"];
  all["SCHAR_MAX"] = all["CHAR_MAX"];
  add_integer_limits<std::int16_t>(all, "SHRT");
  add_integer_limits<std::int32_t>(all, "INT");
  add_integer_limits<std::int64_t>(all, "LONG");
  add_floating<float>(all, "FLT", "_F");
  add_floating<double>(all, "DBL", "");
  return all;
}

}  // namespace

Element take_number(std::string_view& text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  if (is_hex) text.remove_prefix(2);
  const std::size_t whole =
      text.find_first_not_of(is_hex ? "0123456789abcdefABCDEF" : "0123456789");
  if (whole != std::string_view::npos && text.substr(whole, 1).find_first_of(".eEpP") == 0) {
    return take_floating(text, is_hex ? std::chars_format::hex : std::chars_format::general);
  }
  return take_integer(text, is_hex ? 16 : text.starts_with('0') ? 8 : 10);
}

Element named_constant(std::string_view name) {
  static const auto* const all = new Constants(predefined());
  const auto found = all->find(name);
  return found != all->end() ? found->second : nullptr;
}

}  // namespace acl::detail
