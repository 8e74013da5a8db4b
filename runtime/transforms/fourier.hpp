// Fourier transforms of any expression into any field, with as few copies as the library allows.
#pragma once

#include "runtime/algorithms/value.hpp"
#include "runtime/transforms/work_field.hpp"

namespace heddle::detail::transforms {

using algorithms::Value;
using algorithms::Values;

/// Throws unless `values`, which must have this shape or none, can be transformed into `result`.
void check_transform(const Parts& result, const Values& values, const Shape& shape,
                     const Caller& caller);

Values values_of(const Parts& parts);
/// That of the spectrum of real values.
Shape halved(Shape shape);

void complex_transform(FourierKind kind, const Parts& result, const Values& values,
                       const Caller& caller);
/// `values` has a shape.
void real_transform(const Parts& result, const Value& values, const Caller& caller);
/// It does not divide, and spoils `spectrum`, which must be that of something real.
void real_from_spectrum(const ViewRef& result, const WorkField& spectrum, const Caller& caller);

}  // namespace heddle::detail::transforms
