// The language's functions in CUDA C++. Where CUDA has none, a helper is written for the type.
#pragma once

#include <string>

#include "generator/ir/kernel.hpp"

namespace heddle::detail {

struct CudaFunction {
  std::string name;             // empty if an operator or a cast does the job
  std::string definition = {};  // empty if CUDA has it
};

std::string cuda_type_name(Type type);
std::string cuda_literal(Type type, std::uint64_t bits);
/// For a scalar instruction whose first operand has the type `from`.
CudaFunction cuda_function(const Instruction& compute, Type from);
/// CUDA 13.0 can drop the wrap of a sum of bytes from a vector. It cannot see into this cast.
CudaFunction cuda_byte_cast(Type type);
CudaFunction cuda_atomic(AtomicKind kind, Type type);

}  // namespace heddle::detail
