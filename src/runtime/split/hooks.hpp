// Where the runtime hands work on a distributed device to this folder. Every rank calls each of
// these functions together.
#pragma once

#include "runtime/storage.hpp"

namespace heddle::detail {

inline bool is_split(const Grid& grid) { return storage_of(grid).split != nullptr; }

/// While one exists, the fields and Programs that its thread makes are this rank's alone.
class LocalFields {
 public:
  LocalFields();
  ~LocalFields();
  LocalFields(const LocalFields&) = delete;
  LocalFields& operator=(const LocalFields&) = delete;

  static bool are_wanted();
};

/// Gives a grid its memory.
void split_among_ranks(Grid& grid, const std::shared_ptr<DeviceState>& device, Where where);

/// Whether statements that run now need more than this rank.
bool need_ranks(std::span<const Statement> statements, const Inventory& inventory,
                const DeviceState& device);
void run_on_ranks(std::span<const Statement> statements, const Inventory& inventory,
                  DeviceState& device);

// These deal in the whole view on every rank.
void read_split(const ViewRef& view, void* cells);
void write_split(const ViewRef& view, const void* cells);

}  // namespace heddle::detail
