// The scalars and vectors of OpenCL C. A vector is a formula for each lane.
#pragma once

#include <span>

#include "elements/formula.hpp"

namespace acl::detail {

struct TermType {
  core::Type lane;
  std::size_t width = 1;
};
/// Of a name such as uint or float4.
std::optional<TermType> term_type_called(std::string_view name);

struct Term {
  Term(Element scalar) : lanes{std::move(scalar)} {}
  /// Converts each lane.
  Term(core::Type lane_type, std::vector<Element> values);

  bool is_vector() const { return lanes.size() > 1; }
  /// A scalar has its value in every lane.
  const Element& lane(std::size_t i) const { return lanes[is_vector() ? i : 0]; }
  /// Throws if it is a vector.
  const Element& scalar() const;

  std::vector<Element> lanes;
  /// Only a vector's is known before it is replayed.
  core::Type type = core::Type::i32;
};

Element call(std::string_view name, const std::vector<Element>& operands);
Element infix(const Element& a, std::string_view name, const Element& b);
Element choice(const Element& condition, const Element& if_true, const Element& if_false);
Element cast(core::Type type, const Element& value);
/// Throws if the formula assigns, since it is about to be used more than once.
const Element& repeatable(const Element& value);

/// The width that the vectors among them share, and the first one's type. Null if all are scalars.
std::optional<TermType> vector_type_of(std::span<const Term> operands);
/// A vector of `make(i)`.
template <class Make>
Term by_lane(TermType type, Make make) {
  std::vector<Element> lanes;
  for (std::size_t i = 0; i < type.width; ++i) lanes.push_back(make(i));
  return {type.lane, std::move(lanes)};
}
/// What comparing vectors of this type gives: -1 in each lane where `test(i)` holds.
template <class Test>
Term mask(TermType compared, Test test) {
  return by_lane({signed_type(bits_of(compared.lane)), compared.width},
                 [&](std::size_t i) { return infix(constant(0), "-", test(i)); });
}
/// Whether a lane of a mask is true, which its highest bit says.
Element is_set(const Term& mask, std::size_t lane);

/// A cast, or the literal `(float4)(parts)`.
Term construct(TermType type, std::span<const Term> parts);
/// `selector` is such as x, wzyx, s01 or hi.
Term swizzle(const Term& vector, std::string_view selector);
Term prefix_term(std::string_view name, const Term& a);
Term infix_term(const Term& a, std::string_view name, const Term& b);
Term choice_term(const Term& condition, const Term& if_true, const Term& if_false);

}  // namespace acl::detail
