#pragma once

#include <heddle/runtime/view_ref.hpp>

#include "elements/formula.hpp"

namespace acl::detail {

/// The memory that an array and its subvectors share.
struct Storage {
  core::ViewRef part(std::int64_t offset, std::int64_t count) const;

  core::ViewRef view;
  TypeID type;
  std::int64_t size;
  /// It has crossed the bridge, so another storage may overlap it.
  bool is_shared = false;
};

inline core::CellType cell_of(TypeID type) {
  return {core_type(type), static_cast<std::int64_t>(bytes_of(type))};
}

}  // namespace acl::detail
