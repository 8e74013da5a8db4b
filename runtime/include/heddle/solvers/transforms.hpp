// Fourier, cosine and sine transforms over all axes, with NumPy's and SciPy's signs, order and
// scaling. The result may be a temporary view, and may be read by the operand.
#pragma once

#include <heddle/algebra/compound_field.hpp>
#include <heddle/runtime/algorithms/writable.hpp>

namespace heddle {
namespace detail {

/// A field or view that a transform may write.
template <class F>
concept TransformedField = (rank_of<std::remove_reference_t<F>> > 0);

template <class F>
struct TransformOf {
  static_assert(rank_of<std::remove_cvref_t<F>> <= 3, "heddle: a transform has 1 to 3 axes");
  using Value = ValueType<Cell<F>>;

  static const std::vector<ViewRef>& complex_result(const F& result) {
    static_assert(std::same_as<Value, Complex<float>> || std::same_as<Value, Complex<double>>,
                  "heddle: this transform needs a result of Complex<float> or Complex<double>");
    return Inside::handle(result).leaves();
  }
  static const ViewRef& real_result(const F& result) {
    static_assert(std::is_floating_point_v<Value>,
                  "heddle: this transform needs a result of float or double");
    return Inside::handle(result);
  }
};

/// `T` of a field of `T` or of `Complex<T>`.
template <class V>
struct RealPartOf {
  using Type = V;
};
template <class T>
struct RealPartOf<Complex<T>> {
  using Type = T;
};
template <class F>
using RealOperand = Assigned<typename RealPartOf<ValueType<Cell<F>>>::Type>;
template <class F>
using ComplexOperand = AssignedParts<Complex<typename RealPartOf<ValueType<Cell<F>>>::Type>>;

enum class Direction : std::uint8_t { forward, inverse };
enum class Symmetry : std::uint8_t { cosine, sine };

void submit_fft(Direction direction, const std::vector<ViewRef>& result, const Leaves& values);
void submit_real_fft(const std::vector<ViewRef>& result, const NodeRef& values, Where where);
void submit_inverse_real_fft(const ViewRef& result, const Leaves& values);
void submit_symmetric_transform(Symmetry symmetry, Direction direction, const ViewRef& result,
                                const NodeRef& values, int type, Where where);

}  // namespace detail

/// `result[k]` becomes the sum of `values[j] * exp(-2 pi i j k / n)`.
template <detail::TransformedField F>
void fft(F&& result, const detail::ComplexOperand<F>& values) {
  using namespace detail;
  submit_fft(Direction::forward, TransformOf<F>::complex_result(result), values);
}

/// Undoes `fft`, so it divides by the number of cells.
template <detail::TransformedField F>
void inverse_fft(F&& result, const detail::ComplexOperand<F>& values) {
  using namespace detail;
  submit_fft(Direction::inverse, TransformOf<F>::complex_result(result), values);
}

/// The first `n / 2 + 1` cells along x of the `fft` of real values.
template <detail::TransformedField F>
void real_fft(F&& result, const detail::RealOperand<F>& values) {
  using namespace detail;
  submit_real_fft(TransformOf<F>::complex_result(result), values.value, values.where);
}

template <detail::TransformedField F>
void inverse_real_fft(F&& result, const detail::ComplexOperand<F>& values) {
  using namespace detail;
  submit_inverse_real_fft(TransformOf<F>::real_result(result), values);
}

/// SciPy's `dctn`, of type 1 to 4.
template <detail::TransformedField F>
void cosine_transform(F&& result, const detail::RealOperand<F>& values, int type = 2) {
  using namespace detail;
  submit_symmetric_transform(Symmetry::cosine, Direction::forward,
                             TransformOf<F>::real_result(result), values.value, type, values.where);
}

template <detail::TransformedField F>
void inverse_cosine_transform(F&& result, const detail::RealOperand<F>& values, int type = 2) {
  using namespace detail;
  submit_symmetric_transform(Symmetry::cosine, Direction::inverse,
                             TransformOf<F>::real_result(result), values.value, type, values.where);
}

/// SciPy's `dstn`, of type 1 to 4.
template <detail::TransformedField F>
void sine_transform(F&& result, const detail::RealOperand<F>& values, int type = 2) {
  using namespace detail;
  submit_symmetric_transform(Symmetry::sine, Direction::forward,
                             TransformOf<F>::real_result(result), values.value, type, values.where);
}

template <detail::TransformedField F>
void inverse_sine_transform(F&& result, const detail::RealOperand<F>& values, int type = 2) {
  using namespace detail;
  submit_symmetric_transform(Symmetry::sine, Direction::inverse,
                             TransformOf<F>::real_result(result), values.value, type, values.where);
}

}  // namespace heddle
