// Where the runtime hands work on a distributed device to this folder. Every rank calls each of
// these functions together.
#pragma once

#include "runtime/memory/storage.hpp"

namespace heddle::detail {

inline bool is_distributed(const Grid& grid) { return storage_of(grid).distribution != nullptr; }

/// While one exists, the fields and Programs that its thread makes are this rank's alone.
class LocalFields {
 public:
  LocalFields();
  ~LocalFields();
  LocalFields(const LocalFields&) = delete;
  LocalFields& operator=(const LocalFields&) = delete;

  static bool are_wanted();
};

/// Whether statements on it go through `run_on_ranks`, as those on a Scalar must too.
inline bool is_on_ranks(const Grid& grid) {
  return is_distributed(grid) || (storage_of(grid).device->ranks && !LocalFields::are_wanted());
}

/// Gives a grid its memory.
void distribute_grid(Grid& grid, const std::shared_ptr<DeviceState>& device, Where where);

/// Says where a cell's members lie, since ranks that write a field may differ in the bytes between.
void mark_members(const Grid& grid, std::span<const ViewRef> members);

/// Whether statements that run now concern other ranks.
bool need_ranks(std::span<const Statement> statements, const Inventory& inventory,
                const DeviceState& device);
void run_on_ranks(std::span<const Statement> statements, const Inventory& inventory,
                  DeviceState& device);

// These deal in the whole view on every rank.
void read_distributed(const ViewRef& view, void* cells, Where where);
void write_distributed(const ViewRef& view, const void* cells, Where where);

}  // namespace heddle::detail
