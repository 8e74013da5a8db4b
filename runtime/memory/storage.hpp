#pragma once

#include <functional>
#include <heddle/runtime/view_ref.hpp>

#include "elements/inventory.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/memory/ties.hpp"
#include "runtime/memory/unread_samples.hpp"

namespace heddle::detail {

struct Distribution;

/// A grid's memory on a device.
struct GridStorage final : Residence {
  GridStorage(std::shared_ptr<DeviceState> on, BufferRef memory, bool recycled)
      : device(std::move(on)), buffer(std::move(memory)), is_recycled(recycled) {}
  ~GridStorage() override;
  GridStorage(const GridStorage&) = delete;
  GridStorage& operator=(const GridStorage&) = delete;

  std::shared_ptr<DeviceState> device;
  /// What keeps adopted memory, if Heddle does. It is let go after the buffers.
  std::shared_ptr<const void> memory_owner;
  /// Touch it only under the device's lock: a swap or a second buffer replaces it.
  BufferRef buffer;
  /// Instead of a buffer, if the grid is split among ranks.
  std::shared_ptr<Distribution> distribution;
  bool is_recycled;
  static inline std::atomic<std::uint64_t> last_serial = 0;
  std::uint64_t serial = ++last_serial;
  bool is_made_in_program = false;
  Ties ties;

  /// When a checkpoint last filled it, by `restore_clock`, and that checkpoint's step.
  struct Restore {
    std::uint64_t at = 0;
    std::int64_t step = 0;
  } restored;
  /// Under the device's lock. Work on the grid counts as reading them all.
  UnreadSamples unread_samples;

  /// A buffer that the user's own code reaches. Between runs, `buffer` is this one.
  BufferRef home;
  bool is_read_only = false;
  /// The user's memory that `home` stands for, if any.
  void* host_cells = nullptr;
  /// Set while work in any queue of the device may use `home`, and up to the first use after that.
  std::optional<std::weak_ptr<const void>> other_user;
  /// Older grids in the same memory.
  std::vector<std::weak_ptr<Grid>> aliases;

  /// Set while the buffer is not as it should be: a HostView has newer values, or a Program that
  /// streams in place has left it displaced. It puts that right.
  std::function<void()> settle;
  const void* unsettled_by = nullptr;
  int host_readers = 0;  // of its memory, mapped
  bool is_edited_on_host = false;
};

inline GridStorage& storage_of(const Grid& grid) {
  return static_cast<GridStorage&>(*grid.residence);
}

/// A grid without memory. Throws if the device cannot have it.
GridRef describe_grid(const DeviceState& device, CellType cell, Integers extents,
                      const LayoutRequest& layout, Where where);
/// Gives one face of the field its rule. Throws, and changes nothing, if the rule does not suit it.
void install_rule(const View& field, int axis, Side side, const Boundary& boundary, Where where);
/// Gives every face of a new field the rule, but for the periodic axes of a Domain.
void install_rules(const View& field, const Boundary& boundary, Where where);

/// The view itself; or, if its cells have several members, the widest words that divide them.
std::vector<ViewRef> words_of(const ViewRef& view);

/// Throws if the two are on different devices.
void check_same_device(const Grid& a, const Grid& b, Where where);
/// The one device of all the grids, or the best device if there is no grid.
std::shared_ptr<DeviceState> device_of(const Inventory& inventory, Where where);

}  // namespace heddle::detail
