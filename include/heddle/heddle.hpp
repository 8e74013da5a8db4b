// Heddle turns C++ expressions into device kernels. This is the one header that a solver needs.
#pragma once

#include <heddle/algebra/complex.hpp>
#include <heddle/algebra/interpolate.hpp>
#include <heddle/algebra/stencils.hpp>
#include <heddle/algebra/struct.hpp>
#include <heddle/elements/atomics.hpp>
#include <heddle/elements/boundary.hpp>
#include <heddle/elements/casts.hpp>
#include <heddle/elements/control.hpp>
#include <heddle/elements/error.hpp>
#include <heddle/elements/escape.hpp>
#include <heddle/elements/expr.hpp>
#include <heddle/elements/half.hpp>
#include <heddle/elements/integer_functions.hpp>
#include <heddle/elements/kernel_arrays.hpp>
#include <heddle/elements/maths.hpp>
#include <heddle/elements/operators.hpp>
#include <heddle/elements/var.hpp>
#include <heddle/runtime/device.hpp>
#include <heddle/runtime/field.hpp>
#include <heddle/runtime/for_each.hpp>
#include <heddle/runtime/program.hpp>
#include <heddle/runtime/reductions.hpp>
#include <heddle/runtime/scalar.hpp>
