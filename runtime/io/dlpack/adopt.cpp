// Makes a field in a tensor's memory.
#include <algorithm>

#include "elements/fail.hpp"
#include "runtime/backends/cuda/context.hpp"
#include "runtime/device/exit.hpp"
#include "runtime/io/dlpack/codes.hpp"
#include "runtime/memory/adoption.hpp"

namespace heddle::detail {
namespace {

void check_place(Tensor::Place place, const Device& device, Where where) {
  if (place.kind == on_cpu || place.kind == on_pinned_host) return;
  if (place.kind != on_cuda) {
    fail(where, "the tensor is on DLPack's kind of device {}: move it to the host or to CUDA",
         place.kind);
  }
  const std::optional<int> own = cuda_number(device);
  if (own != place.number) {
    fail(where, "the tensor is on CUDA device {}, and {} is {}: move it there, or to the host",
         place.number, device.name(), own ? fmt::format("number {}", *own) : "no CUDA device");
  }
}

/// The extents of the field, if the tensor holds cells of that form.
Dimensions extents_for(const Tensor& tensor, const CellForm& form, std::int64_t cell_bytes,
                       int rank, Where where) {
  const Tensor wanted = tensor_for(Dimensions(rank), form, where);
  if (tensor.type != wanted.type) {
    fail(where, "the tensor holds {}, not {}: convert it", name_of(tensor.type),
         name_of(wanted.type));
  }
  const Dimensions components(wanted.shape.begin() + rank, wanted.shape.end());
  if (tensor.shape.size() != wanted.shape.size() ||
      !std::equal(components.rbegin(), components.rend(), tensor.shape.rbegin())) {
    fail(where, "the tensor's shape is {}, and the field needs {} axes{}", tuple_text(tensor.shape),
         wanted.shape.size(), components.empty() ? "" : " that end in " + tuple_text(components));
  }
  if (count_of(components) * tensor.type.bits != 8 * cell_bytes) {
    fail(where,
         "a Vec of 3 numbers occupies 4, so it cannot lie in a tensor: adopt numbers with one "
         "more axis, whose slice(0, k) is a component");
  }
  return {tensor.shape.rend() - rank, tensor.shape.rend()};
}

/// Throws unless cells lie side by side in a row, and rows, planes and volumes follow each other.
Layout layout_for(const Tensor& tensor, int rank, Where where) {
  if (tensor.strides.empty()) return Layout::dense();
  const Dimensions& shape = tensor.shape;
  const std::int64_t numbers_each = count_of({shape.begin() + rank, shape.end()});
  std::array<std::int64_t, 3> pitches{};
  bool has_gaps = false;
  std::int64_t span = 1, dense = 1;  // of the faster axes, in numbers
  for (auto axis = static_cast<int>(shape.size()); axis-- > 0;) {
    // Along an axis of one, any stride may be given.
    const std::int64_t stride =
        shape[axis] > 1 ? tensor.strides[axis] : std::max<std::int64_t>(span, dense);
    const bool is_pitch = axis < rank - 1;
    if (is_pitch ? stride < span || stride % numbers_each != 0 : stride != span) {
      fail(where,
           "the tensor of shape {} has the strides {}, and a field needs its rows whole and in "
           "order: make it contiguous",
           tuple_text(shape), tuple_text(tensor.strides));
    }
    if (shape[axis] > max_field_bytes / stride)
      fail(where, "the tensor of shape {} is too large for a field", tuple_text(shape));
    if (is_pitch) pitches[rank - 2 - axis] = stride / numbers_each;
    has_gaps = has_gaps || stride != dense;
    span += stride * (shape[axis] - 1);
    dense *= shape[axis];
  }
  return has_gaps ? Layout::strided(pitches) : Layout::dense();
}

/// The tensor's maker may use the memory again as soon as it has it back.
std::shared_ptr<const void> returned_when_idle(const Tensor& tensor, const Device& device) {
  const auto wait = [owner = tensor.owner, device](const void* /*data*/) mutable {
    try {
      if (!is_exiting()) {
        auto guard = state_of(device).lock();
        const MarkerRef end = state_of(device).queues().mark_compute();
        guard.unlock();
        end->wait();
      }
    } catch (const Error&) {
      // A lost device runs nothing more, and its next use reports that.
    }
    owner = nullptr;
  };
  return {tensor.data, wait};
}

BufferRef buffer_in(const Tensor& tensor, std::int64_t bytes, const Device& device) {
  if (tensor.place.kind == on_cuda)
    return std::make_shared<cu::CudaBuffer>(bytes, reinterpret_cast<cu::Address>(tensor.data));
  if (BufferRef buffer = opencl_buffer_for_host(device, tensor.data, bytes)) return buffer;
  const auto guard = state_of(device).lock();
  return state_of(device).backend().allocate(bytes);
}

}  // namespace

ViewRef adopt_tensor(const Device& device, const Tensor& tensor, const CellForm& form,
                     std::int64_t cell_bytes, int rank, bool may_write, const Boundary& boundary,
                     Where where) {
  if (!tensor.owner) fail(where, "the tensor to adopt is null");
  if (tensor.major_version != 1)
    fail(where, "the tensor has DLPack's version {}, and 1 is known", tensor.major_version);
  if (may_write && tensor.is_read_only)
    fail(where, "the tensor is read-only: copy it, or adopt it with Access::read_only");
  check_place(tensor.place, device, where);
  const Dimensions extents = extents_for(tensor, form, cell_bytes, rank, where);
  const CellType cell{form.axes.empty() ? form.types.front() : Type::u8, cell_bytes};
  if (std::ranges::min(extents) <= 0) return make_field(device, cell, extents, boundary, where);
  if (tensor.data == nullptr) fail(where, "the tensor to adopt has no memory");

  const GridRef grid = grid_in(max_field_bytes, alignment_of(tensor.data), device, cell, extents,
                               layout_for(tensor, rank, where), where);
  fit_to_buffer(grid->layout, grid->shape, cell.bytes, grid->bytes(), grid->layout.base_alignment);
  ViewRef field =
      field_in(buffer_in(tensor, grid->bytes(), device), grid, device, cell, boundary, where);
  GridStorage& storage = storage_of(*grid);
  storage.is_read_only = !may_write;
  storage.aliases = join_claims(extent_at(tensor.data, *grid), grid);
  storage.memory_owner = returned_when_idle(tensor, device);
  if (tensor.place.kind == on_cuda) {
    storage.other_user = storage.memory_owner;
  } else {
    storage.host_cells = tensor.data;
  }
  return field;
}

}  // namespace heddle::detail
