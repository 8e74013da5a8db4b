#include <heddle/runtime/host_view.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/memory/host_block.hpp"
#include "runtime/memory/rows.hpp"

namespace heddle::detail {

class HostCopy {
 public:
  using Visit = Callback<void(void*, std::size_t)>;

  explicit HostCopy(const ViewRef& view) : view_(view) { live(view); }
  HostCopy(const HostCopy&) = delete;
  HostCopy& operator=(const HostCopy&) = delete;

  void open(bool edits, Visit visit, Where where) {
    require_not_recording(edits ? "edit()" : "read()", where);
    if (edits) check_one_cell_each(*view_, where);
    if (const auto guard = storage().device->lock();
        storage().is_edited_on_host || (edits && storage().host_readers > 0)) {
      fail(where, "{} is already open in a HostView", describe(*view_->grid));
    }
    // Ranks throw together, in the download.
    if (!storage().distribution) storage().device->check_results().throw_failure();
    if (view_->shape.cells() == 0) return visit(nullptr, 0);
    const std::vector<Rows> rows = rows_to_transfer(*view_);
    const bool is_shared =
        storage().device->info().kind == DeviceKind::cpu && rows.size() == 1 && rows[0].rows == 1;
    if (is_shared && !storage().distribution && storage().host_cells == nullptr)
      return open_mapped(rows[0], edits, visit);
    open_copied(edits, visit, where);
  }

 private:
  /// Keeps the device from the field while the host has it.
  struct Opening {
    Opening(GridStorage& of, bool to_edit) : storage(of), edits(to_edit) { set(1); }
    ~Opening() { set(-1); }
    Opening(const Opening&) = delete;
    Opening& operator=(const Opening&) = delete;

    void set(int change) const {
      const auto guard = storage.device->lock();
      if (edits) storage.is_edited_on_host = change > 0;
      if (!edits) storage.host_readers += change;
    }

    GridStorage& storage;
    bool edits;
  };

  /// A move of the field may give the view another grid.
  GridStorage& storage() const { return storage_of(*view_->grid); }
  std::size_t count() const { return static_cast<std::size_t>(view_->shape.cells()); }

  void open_mapped(const Rows& row, bool edits, Visit visit) {
    DeviceState& device = *storage().device;
    auto guard = device.lock();
    use_view(*view_, edits, [&] { device.queues().use(*storage().buffer, edits); });
    const Opening opening(storage(), edits);
    const BufferRef buffer = storage().buffer;
    // The unmapping is a command in the compute queue too, which later transfers must follow.
    const auto unmap = [&](std::shared_ptr<void>* mapping) {
      const auto lock = device.lock();
      device.queues().use(*buffer, edits);
      mapping->reset();
    };
    // Under the lock, since PoCL lets one thread's unmapping end a mapping that is being made.
    std::shared_ptr<void> cells = device.backend().map(*buffer, row, edits);
    guard.unlock();
    const std::unique_ptr<std::shared_ptr<void>, decltype(unmap)> scope(&cells, unmap);
    visit(cells.get(), count());
  }

  void open_copied(bool edits, Visit visit, Where where) {
    Grid& grid = *view_->grid;
    if (!block_) {
      block_ =
          make_host_block(device_of(view_), view_->shape.cells(), view_->element_bytes(), where);
    }
    // Nothing says when the user's own code changes a buffer that it shares.
    if (!*is_unsent_ && (storage().home || valid_at_ != grid.changed_at)) {
      download(view_, block_, where);
      valid_at_ = grid.changed_at;
    }
    void* cells = host_access(block_, edits);
    if (!edits) {
      const Opening opening(storage(), false);
      return visit(cells, count());
    }
    if (const auto guard = storage().device->lock(); !*is_unsent_) {
      use_grid(view_->grid, true, [] {});  // throws if it may not be written
    }
    try {
      const Opening opening(storage(), true);
      visit(cells, count());
    } catch (...) {
      end_edit();
      throw;
    }
    end_edit();
  }

  void end_edit() {
    const auto guard = storage().device->lock();
    mark_changed(*view_->grid);
    valid_at_ = view_->grid->changed_at;
    leave_edits_with_field();
    if (storage().home) use_grid(view_->grid, false, [] {});
  }

  /// Edits outlive the view: the field takes them over, without a reference to itself.
  void leave_edits_with_field() {
    View cells = *view_;
    const std::weak_ptr<Grid> grid = std::exchange(cells.grid, nullptr);
    storage().unsettled_by = nullptr;
    storage().settle = [cells, grid, block = block_, is_unsent = is_unsent_] {
      View target = cells;
      target.grid = grid.lock();
      upload(std::make_shared<const View>(std::move(target)), block, {});
      *is_unsent = false;
    };
    *is_unsent_ = true;
  }

  ViewRef view_;
  HostRef block_;
  /// The grid's `changed_at` when the block had its values.
  std::optional<std::uint64_t> valid_at_;
  std::shared_ptr<bool> is_unsent_ = std::make_shared<bool>(false);
};

std::shared_ptr<HostCopy> make_host_copy(const ViewRef& view) {
  return std::make_shared<HostCopy>(view);
}

void open_host_copy(HostCopy* copy, bool edits, HostCopy::Visit visit, Where where) {
  if (copy == nullptr) fail(where, "this HostView has been moved from");
  copy->open(edits, visit, where);
}

}  // namespace heddle::detail
