// Makes a tensor of a field.
#include <algorithm>
#include <heddle/cuda.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/io/cells.hpp"
#include "runtime/io/dlpack/codes.hpp"
#include "runtime/memory/adoption.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/memory/mapping.hpp"

namespace heddle::detail {
namespace {

/// Sets the tensor's strides, and returns the bytes from the buffer's start to its first number.
std::int64_t place_numbers(Tensor& tensor, const Named& field, Where where) {
  const View& view = *field.leaves.front();
  const Grid& grid = *view.grid;
  const std::int64_t number_bytes = tensor.type.bits / 8;
  std::int64_t offset = grid.layout.offset * grid.cell_bytes + view.placement.byte_offset;
  Dimensions bytes(tensor.shape.size());
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    const AxisMap& map = view.placement.axes[axis];
    const std::int64_t stride = grid.layout.strides[axis] * grid.cell_bytes;
    offset += map.origin * stride;
    if (map.source >= 0) bytes[view.shape.rank - 1 - map.source] += map.step * stride;
  }
  std::size_t leaves_each = field.leaves.size();
  for (std::size_t axis = view.shape.rank; axis < bytes.size(); ++axis) {
    leaves_each /= tensor.shape[axis];
    if (tensor.shape[axis] > 1)
      bytes[axis] = field.leaves[leaves_each]->placement.byte_offset - view.placement.byte_offset;
  }

  tensor.strides = dense_strides(tensor.shape);
  for (std::size_t axis = 0; axis < bytes.size(); ++axis) {
    if (offset % number_bytes != 0 || bytes[axis] % number_bytes != 0) {
      fail(where, "in {}, a {} does not lie at a multiple of its size: use copy_to_host",
           describe(view), name_of(tensor.type));
    }
    if (tensor.shape[axis] > 1) tensor.strides[axis] = bytes[axis] / number_bytes;
  }
  return offset;
}

void check_lendable(const Named& field, bool can_mark_read_only, Where where) {
  const GridRef& grid = field.leaves.front()->grid;
  const GridStorage& storage = storage_of(*grid);
  const auto refuse_if = [&](bool holds, const char* cause) {
    if (holds) fail(where, "{} cannot be lent: {}, or use copy_to_host", describe(*grid), cause);
  };
  refuse_if(storage.distribution != nullptr, "it is split among ranks; use mpi::read_local");
  refuse_if(grid->layout.is_blocked(), "it is blocked, and has no strides; choose another layout");
  refuse_if(std::ranges::any_of(field.leaves, [&](auto& leaf) { return leaf->grid != grid; }),
            "its components lie apart; lend each component(k), choose Storage::interleaved");
  refuse_if(storage.is_read_only && !can_mark_read_only,
            "it is read-only, which only a DLManagedTensorVersioned can say; lend a clone()");
  refuse_if(place_of_tensor(field).kind == on_cpu && storage.home && storage.host_cells == nullptr,
            "your OpenCL code has its buffer; lend a clone()");
}

std::shared_ptr<void> share_on_cuda(const ViewRef& view, Where where) {
  void* start = hand_out_cuda_pointer(view, where);
  GridStorage& storage = storage_of(*view->grid);
  const auto guard = storage.device->lock();
  std::shared_ptr<const void> user = storage.other_user ? storage.other_user->lock() : nullptr;
  if (!user) storage.other_user = user = std::make_shared<char>();
  use_grid(view->grid, false, [] {});  // other streams now wait for its values
  return {start, [grid = view->grid, user](void* /*start*/) {}};
}

}  // namespace

Tensor::Place place_of_tensor(const Named& field) {
  const ViewRef& view = field.leaves.front();
  const std::optional<int> number = cuda_number(device_of(view));
  if (!number || storage_of(*view->grid).host_cells != nullptr) return {on_cpu};
  return {on_cuda, *number};
}

Tensor lend_tensor(const Named& field, bool can_mark_read_only, Where where) {
  require_not_recording("lend()", where);
  Tensor tensor = tensor_for(extents_of(field), field.form, where);
  check_lendable(field, can_mark_read_only, where);
  const ViewRef& view = field.leaves.front();
  const GridStorage& storage = storage_of(*view->grid);
  const std::int64_t offset = place_numbers(tensor, field, where);
  tensor.place = place_of_tensor(field);
  tensor.is_read_only = storage.is_read_only;
  storage.device->check_results().throw_failure();
  if (view->shape.cells() == 0) return tensor;

  const auto loan = std::make_shared<std::shared_ptr<void>>(
      tensor.place.kind == on_cuda ? share_on_cuda(view, where) : map_grid(view));
  // For a field that adopts the tensor. The claim ends with the loan.
  join_claims(extent_at(loan->get(), *view->grid), GridRef(loan, view->grid.get()));
  tensor.data = static_cast<std::byte*>(loan->get()) + offset;
  tensor.owner = loan;
  return tensor;
}

Tensor copied_tensor(const Named& field, Where where) {
  require_not_recording("copy_to_host()", where);
  Tensor tensor = tensor_for(extents_of(field), field.form, where);
  tensor.strides = dense_strides(tensor.shape);
  tensor.place = {on_cpu};
  state_of(device_of(field.leaves.front())).check_results().throw_failure();
  if (count_of(tensor.shape) == 0) return tensor;

  const std::shared_ptr<void> pages = allocate_pages(count_of(tensor.shape) * tensor.type.bits / 8);
  auto* next = static_cast<char*>(pages.get());
  Snapshot(field, where).stream([&](std::string_view piece) {
    next = std::ranges::copy(piece, next).out;
  });
  tensor.data = pages.get();
  tensor.owner = pages;
  return tensor;
}

}  // namespace heddle::detail
