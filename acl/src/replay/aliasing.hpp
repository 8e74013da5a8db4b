// A kernel that assigns an array at every index, and reads it elsewhere too, reads the old values.
#pragma once

#include <heddle/runtime/view_ref.hpp>

#include "replay/arithmetic.hpp"

namespace acl::detail {

/// Notes where one job's work-items reach each array. Subscripts count from the storage's start.
class Accesses {
 public:
  void read(const Storage& storage, const std::optional<Affine>& subscript);
  void write(const Storage& storage, const std::optional<Affine>& subscript, bool is_certain);

  struct Hazard {
    const Storage* storage;
    /// The one place that each item writes.
    Affine written;
  };
  /// The arrays of which one of `size` items may read what another assigns.
  std::vector<Hazard> hazards(std::int64_t size) const;

 private:
  struct Array {
    const Storage* storage;
    std::vector<std::optional<Affine>> reads = {};
    std::vector<std::optional<Affine>> writes = {};
    bool is_certainly_written = false;
  };
  Array& entry(const Storage& storage);

  std::vector<Array> arrays_;
};

/// Memory for the `ordinal`th array that a program sets aside. It holds nothing between runs, so
/// programs share it.
core::ViewRef spare_like(const Storage& storage, int ordinal);

}  // namespace acl::detail
