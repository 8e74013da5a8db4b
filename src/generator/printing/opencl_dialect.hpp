// How OpenCL C 1.2 spells types, literals and the few things that need a helper function.
#pragma once

#include <set>
#include <string>

#include "generator/ir/kernel.hpp"

namespace heddle::detail {

/// What must stand before a program's kernels.
struct Prelude {
  std::set<std::string> extensions;
  std::set<std::string> helpers;

  std::string text() const;
};

/// Such as `float4`. A vector of bools is spelt as its integer mask.
std::string type_name(Type type, int lanes = 1, int mask_bytes = 4);
/// Reads back as the same bits and type, in any locale.
std::string literal_text(Type type, std::uint64_t literal);
std::string string_literal(std::string_view text);
std::string_view space_qualifier(Space space);
/// Such as `convert_int4_sat_rtp`.
std::string conversion_function(Type type, int lanes, Conversion conversion);

/// These return the function to call, and add what it needs to the prelude.
std::string half_function(Op op, int lanes, Prelude& prelude);
std::string atomic_function(AtomicKind kind, Type type, Space space, Prelude& prelude);

}  // namespace heddle::detail
