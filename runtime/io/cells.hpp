// Cells between a device and a file, which holds them densely: x fastest, and within a cell its
// numbers side by side with no padding.
#pragma once

#include <heddle/io/named.hpp>

#include "runtime/io/dimensions.hpp"

namespace heddle::detail {

/// The values that a field had at one point of its device's queue. Making one does not wait.
class Snapshot {
 public:
  Snapshot(const Named& field, Where where);
  /// Of a box of the field, whose leaves are on the host.
  Snapshot(const Named& field, Dimensions box, std::vector<HostRef> leaves)
      : name(field.name), form(field.form), extents(std::move(box)), leaves_(std::move(leaves)) {}

  /// Waits for the values, and gives them away in small pieces of whole cells.
  void stream(Callback<void(std::string_view)> take);

  std::string name;
  CellForm form;
  Dimensions extents;

 private:
  std::vector<HostRef> leaves_;
};

std::vector<Snapshot> snapshots_of(const FieldList& fields, Where where);
void write_packed(const Named& field, std::string_view cells, Where where);
/// Calls `take` with each leaf of the field and its numbers in `cells`, which are packed.
void unpack_leaves(const Named& field, std::string_view cells,
                   Callback<void(const ViewRef&, const void*)> take);

inline constexpr const char* only_in_checkpoints =
    "Particles can only be an entry of a checkpoint: read() them into an Array";
/// Throws for a Program or Particles.
Dimensions extents_of(const Named& field);
std::int64_t cell_bytes(const CellForm& form);
/// Only a struct may have numbers of several types.
bool mixes_types(const CellForm& form);
/// The shape that NumPy gives the field: slowest axis first, and then the components.
Dimensions array_shape(const Dimensions& extents, const CellForm& form);
/// Such as "the field 'u'".
std::string label_of(const Named& field);

/// Returns what is wrong, unless each field has a name of its own.
std::string fault_in_names(const FieldList& fields);
/// Returns what is wrong, unless the origin is finite and the spacing positive.
std::string fault_in_geometry(const Geometry& geometry);

}  // namespace heddle::detail
