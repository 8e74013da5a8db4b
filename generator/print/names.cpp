#include "generator/print/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <heddle/elements/op.hpp>

namespace heddle::detail {
namespace {

constexpr std::size_t max_length = 40;

#define HEDDLE_WORD(name) #name " "
constexpr std::string_view reserved_words =
    " alignas alignof all and any asm auto barrier break case catch class complex const constant "
    "constexpr continue default defined delete do else enum explicit export extern false for "
    "friend generic global goto i386 if imaginary inline kernel linux local main max min mutable "
    "namespace new not nullptr operator or pipe printf private protected public read_only "
    "read_write register restrict return select signed sizeof static struct switch template this "
    "throw true try typedef typename typeof uniform union unix unsigned using vec_step virtual "
    "void volatile while write_only xor "
    // CUDA C++, and the host's headers that nvcc includes.
    "and_eq bitand bitor blockDim blockIdx co_await co_return co_yield compl concept const_cast "
    "consteval constinit decltype dynamic_cast errno gridDim math_errhandling noexcept not_eq "
    "or_eq "
    "reinterpret_cast requires static_assert static_cast stderr stdin stdout thread_local "
    "threadIdx typeid warpSize xor_eq L_ctermid L_cuserid L_tmpnam P_tmpdir " HEDDLE_DETAIL_CALLS(
        HEDDLE_WORD);
#undef HEDDLE_WORD

constexpr std::string_view type_words =
    " bool char double float half int long quad short uchar uint ulong ulonglong ushort ";

constexpr auto reserved_prefixes =
    std::to_array<std::string_view>({"as_", "atom_", "atomic_", "cl_", "cles_", "convert_", "get_",
                                     "heddle_", "kernel_", "memory_", "pocl_", "vload", "vstore"});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

bool lists(std::string_view words, std::string_view word) {
  return words.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

bool is_float_function(std::string_view name) {
#define HEDDLE_WORD(name) #name "f "
  return lists(" " HEDDLE_DETAIL_CALLS(HEDDLE_WORD), name);
#undef HEDDLE_WORD
}

bool is_reserved(std::string_view name) {
  // Drivers define hundreds of macros, and all that are not listed above start with two capitals
  // or with M_.
  const bool like_macro =
      name.size() > 1 && is_upper(name[0]) && (is_upper(name[1]) || name.starts_with("M_"));
  const std::string_view stem = name.substr(0, name.find_first_of("0123456789"));
  return is_digit(name.front()) || like_macro || name.ends_with("_t") ||
         lists(reserved_words, name) || is_float_function(name) || lists(type_words, stem) ||
         std::ranges::any_of(reserved_prefixes, [&](auto p) { return name.starts_with(p); });
}

}  // namespace

std::string identifier_for(std::string_view text) {
  std::string name;
  for (const char c : text) {
    if (name.size() == max_length) break;
    if (is_digit(c) || is_upper(c) || is_lower(c)) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  if (name.empty()) return "field";
  return is_reserved(name) ? "my_" + name : name;
}

bool Names::is_temporary(std::string_view name) const {
  int number = 0;
  const char* end = name.data() + name.size();
  const auto parsed = std::from_chars(name.data() + 1, end, number);
  return name.front() == 't' && parsed.ec == std::errc() && parsed.ptr == end &&
         number < temporaries_;
}

void Names::avoid_words_of(std::string_view text) {
  const auto is_of_word = [](char c) {
    return is_digit(c) || is_upper(c) || is_lower(c) || c == '_';
  };
  while (!text.empty()) {
    const std::size_t length = std::ranges::find_if_not(text, is_of_word) - text.begin();
    if (length > 0) claims_.emplace(text.substr(0, length), 1);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

std::string Names::claim(std::string_view wish) {
  const std::string stem = identifier_for(wish);
  std::string name = stem;
  while (claims_.contains(name) || is_temporary(name))
    name = fmt::format("{}_{}", stem, ++claims_[stem]);
  claims_.emplace(name, 1);
  return name;
}

std::string Names::temporary() {
  std::string name;
  do {
    name = fmt::format("t{}", temporaries_++);
  } while (claims_.contains(name));
  return name;
}

}  // namespace heddle::detail
