#pragma once

#include <acl/detail/constants.h>
#include <math/aslVectorsDynamicLength.h>

namespace acl {

class ExpressionContainer;

namespace detail {
/// `product` may be null.
void find_nearest_direction(const std::vector<std::vector<double>>& directions,
                            const VectorOfElements& v, const VectorOfElements& nearest,
                            const VectorOfElements* product, ExpressionContainer& statements);

inline std::vector<std::vector<double>> plain_vectors(const std::vector<asl::AVec<>>& vectors) {
  std::vector<std::vector<double>> result;
  for (const asl::AVec<>& v : vectors) result.emplace_back(&v[0], &v[0] + v.getSize());
  return result;
}
}  // namespace detail

/// Adds statements that store the number of the direction that makes the least angle with `v`.
inline void findNearestDirectionCode(const std::vector<asl::AVec<>>& directions, VectorOfElements v,
                                     VectorOfElements nearest, ExpressionContainer& statements) {
  detail::find_nearest_direction(detail::plain_vectors(directions), v, nearest, nullptr,
                                 statements);
}
/// They also store the length of `v` along it.
inline void findNearestDirectionCode(const std::vector<asl::AVec<>>& directions, VectorOfElements v,
                                     VectorOfElements nearest, VectorOfElements product,
                                     ExpressionContainer& statements) {
  detail::find_nearest_direction(detail::plain_vectors(directions), v, nearest, &product,
                                 statements);
}

/// False if the components are all positive or all negative.
VectorOfElements differentSign(VectorOfElements v);

/// When shifted by up to its size, it wraps round.
VectorOfElements generateVEOutOfBoundarySafe(const VectorOfElements& a);
/// When shifted, it gives `outside` beyond the ends.
VectorOfElements generateVEOutOfBoundarySafe(const VectorOfElements& a,
                                             const VectorOfElements& outside);

}  // namespace acl
