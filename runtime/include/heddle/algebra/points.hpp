// Sources and receivers that lie between cells.
#pragma once

#include <heddle/algebra/values.hpp>
#include <heddle/runtime/algorithms/writable.hpp>
#include <initializer_list>
#include <vector>

namespace heddle {
namespace detail {

/// One point, written in any kinds of number.
template <int N>
struct HostPoint {
  template <class... X>
    requires(sizeof...(X) == N && (std::is_arithmetic_v<X> && ...))
  HostPoint(X... each) : coordinates{static_cast<double>(each)...} {}
  template <class X>
  HostPoint(const std::array<X, std::size_t{N}>& point) {
    for (int axis = 0; axis < N; ++axis) coordinates[axis] = static_cast<double>(point[axis]);
  }
  template <class X>
  HostPoint(const Vec<X, N>& point) {
    for (int axis = 0; axis < N; ++axis) coordinates[axis] = static_cast<double>(point[axis]);
  }

  std::array<double, N> coordinates{};
};

class PointSet;
using PointsRef = std::shared_ptr<PointSet>;

/// `coordinates` has those of one point after another.
PointsRef make_points(const Device& device, int rank, std::vector<double> coordinates, Where where);
std::int64_t point_count(const PointSet& points);
NodeRef point_number(const PointSet& points);
void submit_injection(const ViewRef& field, PointSet& points, const NodeRef& amounts, Where where);
void submit_point_probe(const ViewRef& series, const ViewRef& field, PointSet& points, Where where);

}  // namespace detail

/// A copyable handle to places that do not move. Cell `i` lies at coordinate `i`, so a field of `n`
/// cells reaches from -0.5 to `n - 0.5`, and goes on along a periodic axis.
template <int N>
class Points {
  static_assert(N >= 1 && N <= detail::max_rank, "heddle: Points have 1 to 4 coordinates");
  using Where = detail::Where;

 public:
  Points(const Device& device, std::initializer_list<detail::HostPoint<N>> points,
         Where where = Where::current())
      : handle_(detail::make_points(device, N, in_a_row(points), where)) {}
  /// Each is a `std::array` or a `Vec`; or a number, if there is one axis.
  template <std::convertible_to<detail::HostPoint<N>> P>
  Points(const Device& device, const std::vector<P>& points, Where where = Where::current())
      : handle_(detail::make_points(device, N, in_a_row(points), where)) {}
  // A move copies, so that no handle is ever empty.
  Points(const Points&) = default;
  Points& operator=(const Points&) = default;

  std::int64_t size() const { return detail::point_count(*handle_); }
  /// Each point's number, as in `wavelets.at(points.index(), step_index())`.
  Index index() const { return {detail::Inside{}, detail::point_number(*handle_)}; }

 private:
  friend struct detail::Inside;

  static std::vector<double> in_a_row(const auto& points) {
    std::vector<double> all;
    for (const detail::HostPoint<N> point : points)
      all.insert(all.end(), point.coordinates.begin(), point.coordinates.end());
    return all;
  }

  detail::PointsRef handle_;
};

/// Adds each amount to the cells around its point, with linear weights. `amounts` is one value, or
/// an expression with one for each point.
template <detail::WritableField F, int N>
void inject(F&& u, const Points<N>& points, const detail::AssignedTo<F>& amounts) {
  using namespace detail;
  static_assert(rank_of<std::remove_reference_t<F>> == N,
                "heddle: the points need a coordinate for each axis of the field");
  static_assert(std::floating_point<Loaded<Cell<F>>>, "heddle: points need a floating field");
  submit_injection(Inside::handle(u), *Inside::handle(points), amounts.value, amounts.where);
}

/// Records `u` at the points, with the weights of `inject`. `series` has the shape
/// `{points.size(), steps}`.
template <detail::WritableField F, detail::Storable T, int M, int N>
void probe(F&& series, const Field<T, M>& u, const Points<N>& points,
           detail::Where where = detail::Where::current()) {
  using namespace detail;
  static_assert(rank_of<std::remove_reference_t<F>> == 2,
                "heddle: the series has the shape {points, steps}");
  static_assert(M == N, "heddle: the points need a coordinate for each axis of the field");
  static_assert(std::floating_point<Loaded<T>> && std::same_as<Loaded<T>, Loaded<Cell<F>>>,
                "heddle: points need a floating field, and a series of its type");
  submit_point_probe(Inside::handle(series), Inside::handle(u), *Inside::handle(points), where);
}

}  // namespace heddle
