// Describes a user's struct, so that fields, expressions and variables can hold it.
#pragma once

#include <cstddef>
#include <heddle/algebra/structure.hpp>

/// `HEDDLE_STRUCT(Particle, id, mass);` follows the struct, in its namespace, and lists every
/// member: numbers, `Vec` and its kin, arrays, and other described structs.
// clang-format off
#define HEDDLE_STRUCT(Struct, ...)                                                                \
  struct HeddleStructureOf##Struct {                                                              \
    using HeddleHost = Struct;                                                                    \
    static_assert(::heddle::detail::PlainStruct<Struct>,                                          \
                  "heddle: " #Struct " must be a plain struct: public members, no constructor");  \
    template <class HeddleStruct>                                                                 \
    static constexpr bool has_more_members =                                                      \
        requires { HeddleStruct{HEDDLE_DETAIL_EACH(HEDDLE_DETAIL_BRACES, __VA_ARGS__) {}}; };     \
    static_assert(!has_more_members<Struct>,                                                      \
                  "heddle: HEDDLE_STRUCT must list every member of " #Struct);                    \
    using Types = ::heddle::detail::MemberTypes<                                                  \
        void HEDDLE_DETAIL_EACH(HEDDLE_DETAIL_LIST_TYPE, __VA_ARGS__)>;                           \
    template <template <class> class HeddleForm>                                                  \
    struct Parts {                                                                                \
      HEDDLE_DETAIL_EACH(HEDDLE_DETAIL_DECLARE, __VA_ARGS__)                                      \
    };                                                                                            \
    static void visit(auto& whole, const auto& f) {                                               \
      HEDDLE_DETAIL_EACH(HEDDLE_DETAIL_VISIT, __VA_ARGS__)                                        \
    }                                                                                             \
    static void visit_offsets(const auto& f) {                                                    \
      HEDDLE_DETAIL_EACH(HEDDLE_DETAIL_OFFSET, __VA_ARGS__)                                       \
    }                                                                                             \
  };                                                                                              \
  [[maybe_unused]] inline HeddleStructureOf##Struct heddle_structure(Struct**) { return {}; }     \
  static_assert(::heddle::detail::Compound<Struct>,                                               \
                "heddle: write HEDDLE_STRUCT in the namespace of " #Struct ", before any use")

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_DETAIL_TYPE(member) ::heddle::detail::ValueType<decltype(HeddleHost::member)>
#define HEDDLE_DETAIL_LIST_TYPE(member) , HEDDLE_DETAIL_TYPE(member)
#define HEDDLE_DETAIL_BRACES(member) {},
#define HEDDLE_DETAIL_DECLARE(member) HeddleForm<HEDDLE_DETAIL_TYPE(member)> member;
#define HEDDLE_DETAIL_VISIT(member) f(whole.member);
#define HEDDLE_DETAIL_OFFSET(member) \
  f(::std::type_identity<decltype(HeddleHost::member)>{}, offsetof(HeddleHost, member));

// Applies `macro` to each of up to 64 arguments. A macro cannot call itself, so each step leaves
// the next one for a later scan.
#define HEDDLE_DETAIL_EACH(macro, ...) HEDDLE_DETAIL_SCAN64(HEDDLE_DETAIL_STEP(macro, __VA_ARGS__))
#define HEDDLE_DETAIL_STEP(macro, first, ...) \
  macro(first) __VA_OPT__(HEDDLE_DETAIL_NEXT HEDDLE_DETAIL_CALL(macro, __VA_ARGS__))
#define HEDDLE_DETAIL_NEXT() HEDDLE_DETAIL_STEP
#define HEDDLE_DETAIL_CALL ()
#define HEDDLE_DETAIL_SCAN64(...) HEDDLE_DETAIL_SCAN16(HEDDLE_DETAIL_SCAN16( \
  HEDDLE_DETAIL_SCAN16(HEDDLE_DETAIL_SCAN16(__VA_ARGS__))))
#define HEDDLE_DETAIL_SCAN16(...) HEDDLE_DETAIL_SCAN4(HEDDLE_DETAIL_SCAN4( \
  HEDDLE_DETAIL_SCAN4(HEDDLE_DETAIL_SCAN4(__VA_ARGS__))))
#define HEDDLE_DETAIL_SCAN4(...) HEDDLE_DETAIL_SCAN(HEDDLE_DETAIL_SCAN( \
  HEDDLE_DETAIL_SCAN(HEDDLE_DETAIL_SCAN(__VA_ARGS__))))
#define HEDDLE_DETAIL_SCAN(...) __VA_ARGS__
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

namespace heddle::detail {

template <class S>
concept PlainStruct = std::is_class_v<S> && std::is_aggregate_v<S> &&
                      std::is_standard_layout_v<S> && std::is_trivially_copyable_v<S>;

template <class T>
struct CheckedMember : std::type_identity<T> {
  static constexpr bool fine = Part<T>;
  static_assert(fine,
                "heddle: a device cannot hold this member: it must be a number, or an array, Vec, "
                "Mat, Complex, Quaternion or described struct of numbers");
};

/// The first argument lets the macro put a comma before each of the others.
template <class Ignored, class... T>
using MemberTypes = TypeList<typename CheckedMember<T>::type...>;

}  // namespace heddle::detail
