// Types and literals as OpenCL C spells them, which other dialects mostly share.
#pragma once

#include <string>

#include "generator/ir/kernel.hpp"

namespace heddle::detail {

/// Such as `float4`. A vector of bools is spelt as its integer mask.
std::string type_name(Type type, int lanes = 1, int mask_bytes = 4);
/// Reads back as the same bits and type, in any locale.
std::string literal_text(Type type, std::uint64_t literal);
std::string string_literal(std::string_view text);
/// What an atomic that is no exchange stores, in terms of `old` and `value`.
std::string_view atomic_update(AtomicKind kind);

}  // namespace heddle::detail
