// Fourier transforms, as a device's own library makes them.
#pragma once

#include "elements/shape.hpp"
#include "elements/types.hpp"
#include "runtime/backends/backend.hpp"

namespace heddle::detail {

/// A real transform has half a spectrum: the `n / 2 + 1` first cells along x.
enum class FourierKind : std::uint8_t { forward, inverse, real_forward, real_inverse };

/// Where the cells of a transform's input or output lie. All figures count numbers.
struct FourierEnd {
  Shape shape;
  int parts = 2;  // 1 if the cells are real
  std::array<std::int64_t, 3> strides{};
  /// Whether the imaginary parts have a place of their own, and do not follow the real ones.
  bool is_split = false;
  bool has_offset = false;

  bool operator==(const FourierEnd&) const = default;
  /// Whether it lies as an array on the host does, from the start of its buffer.
  bool is_dense() const {
    std::int64_t stride = parts;
    for (int axis = 0; axis < shape.rank; stride *= shape[axis++]) {
      if (strides[axis] != stride) return false;
    }
    return !is_split && !has_offset;
  }
  /// From the first number of a place to its last.
  std::int64_t span() const {
    std::int64_t numbers = is_split ? 1 : parts;
    for (int axis = 0; axis < shape.rank; ++axis) numbers += (shape[axis] - 1) * strides[axis];
    return numbers;
  }
};

/// It has 1 to 3 axes, and none of extent 1. Only `real_inverse` may overwrite its input, which
/// must be the spectrum of something real.
struct FourierRequest {
  FourierKind kind = FourierKind::forward;
  Type type = Type::f32;
  FourierEnd from, to;
  bool is_in_place = false;  // never for a real one
  bool divides = false;      // by the cells of the signal

  bool operator==(const FourierRequest&) const = default;
  bool is_real() const { return from.parts != to.parts; }
  bool is_inverse() const {
    return kind == FourierKind::inverse || kind == FourierKind::real_inverse;
  }
  const Shape& signal() const { return is_inverse() ? to.shape : from.shape; }
  bool is_plain() const { return from.is_dense() && to.is_dense() && !divides; }
};

struct FourierPlace {
  Buffer* buffer = nullptr;
  std::int64_t offset = 0;  // in bytes
};
/// Of the real and the imaginary parts. The second counts only where those are split.
using FourierPlaces = std::array<FourierPlace, 2>;

class FourierPlan {
 public:
  virtual ~FourierPlan() = default;
  virtual std::int64_t scratch_bytes() const { return 0; }
  /// Queues it on the compute queue. `scratch` is null if it needs none.
  virtual void run(const FourierPlaces& from, const FourierPlaces& to, Buffer* scratch) = 0;
};

}  // namespace heddle::detail
