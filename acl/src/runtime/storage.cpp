// Arrays: making, copying, swapping and sharing them.
#include "runtime/storage.hpp"

#include <acl/acl.h>
#include <acl/aclHeddle.h>

#include <heddle/opencl.hpp>
#include <heddle/runtime/mapping.hpp>
#include <limits>
#include <map>
#include <mutex>

namespace acl {
namespace detail {

namespace {

unsigned int length_of(const Formula& array) { return *array.extent.size; }

core::ViewRef view_of(const Formula& array) {
  return array.storage->part(array.offset, length_of(array));
}

void check_type(const Formula& array, TypeID type, const char* what) {
  if (array.type != type) {
    fail("{} needs one type: {} holds {}, not {}", what, array.text, name_of(array.type),
         name_of(type));
  }
}

/// Between `int` and `uint`, copying the bytes is the conversion.
void check_copy(const Formula& array, TypeID type, std::size_t count) {
  if (std::max(array.type, type) > TYPE_UINT) check_type(array, type, "copy");
  if (count != length_of(array)) {
    fail("copy needs one size: {} has {} elements, not {}", array.text, length_of(array), count);
  }
}

FormulaRef formula_over(std::shared_ptr<Storage> storage, unsigned int size, CommandQueue queue) {
  FormulaRef formula = memory_formula(Kind::array, storage->type, size);
  formula->extent.queue = std::move(queue);
  formula->storage = std::move(storage);
  return formula;
}

/// The one storage of a view that has crossed the bridge, so that a kernel sees that two handles
/// are one array.
std::shared_ptr<Storage> bridged(std::shared_ptr<Storage> offered) {
  static std::mutex mutex;
  static auto& storages = *new std::map<const core::View*, std::weak_ptr<Storage>>;
  const std::scoped_lock lock(mutex);
  std::erase_if(storages, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Storage>& known = storages[offered->view.get()];
  if (auto storage = known.lock()) return storage;
  offered->is_shared = true;
  known = offered;
  return offered;
}

/// An array from Heddle's side may be a view, or have gaps.
bool fills_its_buffer(const core::ViewRef& view) try {
  core::swap_contents(view, view, {});  // does nothing, but takes only whole fields
  const heddle::LayoutInfo layout = core::layout_of(view);
  return layout.offset == 0 && layout.strides[0] == 1;
} catch (const heddle::Error&) {
  return false;
}

cl::Buffer buffer_of(const Formula& array) {
  if (!fills_its_buffer(array.storage->view)) {
    fail("{} has no OpenCL buffer of its own: it is a view, or its layout has gaps", array.text);
  }
  cl::Buffer whole(core::hand_out_buffer(array.storage->view), true);
  if (length_of(array) == array.storage->size) return whole;
  const std::size_t bytes = bytes_of(array.type);
  const cl_buffer_region region{static_cast<std::size_t>(array.offset) * bytes,
                                length_of(array) * bytes};
  cl_int status = CL_SUCCESS;
  cl::Buffer part =
      whole.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
  if (status != CL_SUCCESS) {
    fail(
        "OpenCL has no buffer for {} (error {}): it must start at a multiple of the device's "
        "alignment, not at byte {}",
        array.text, status, region.origin);
  }
  return part;
}

}  // namespace

core::ViewRef Storage::part(std::int64_t offset, std::int64_t count) const {
  const std::int64_t end = offset + count;
  return count == size ? view : core::box_view(view, {&offset, 1}, {&end, 1}, {});
}

FormulaRef array_formula(TypeID type, unsigned int size, const void* values,
                         const CommandQueue& queue) {
  const std::int64_t length = size;
  const core::ViewRef view = core::make_field(toHeddle(queue), cell_of(type), {&length, 1}, {}, {});
  if (values != nullptr) core::write_cells(view, values, length, {});
  return formula_over(std::make_shared<Storage>(Storage{view, type, length}), size, queue);
}

FormulaRef subvector_formula(const Element& array, unsigned int size, unsigned int offset) {
  const Formula& whole = formula_of(array);
  if (std::uint64_t{offset} + size > length_of(whole)) {
    fail("a Subvector of {} elements from {} does not lie inside {}, which has {}", size, offset,
         whole.text, length_of(whole));
  }
  FormulaRef part = formula_over(whole.storage, size, whole.extent.queue);
  part->offset = whole.offset + offset;
  return part;
}

FormulaRef shared_formula(TypeID type, const core::ViewRef& view) {
  const std::int64_t size = core::cell_count(view);
  if (!std::in_range<unsigned int>(size)) {
    fail("an array has at most {} elements, not {}", std::numeric_limits<unsigned int>::max(),
         size);
  }
  return formula_over(bridged(std::make_shared<Storage>(Storage{view, type, size})),
                      static_cast<unsigned int>(size), fromHeddle(core::device_of(view)));
}

core::ViewRef shared_view(const Element& array, TypeID type) {
  const Formula& formula = formula_of(block_of(array));
  check_type(formula, type, "toHeddle");
  bridged(formula.storage);
  return view_of(formula);
}

MemBlock& block_of(const Element& element) {
  if (formula_of(element).kind != Kind::array)
    fail("this needs an Array or a Subvector, not a formula or a kernel's own memory");
  return static_cast<MemBlock&>(*element);
}

std::size_t size_of(const MemBlock& block) { return block.getSize(); }

void read_block(MemBlock& block, TypeID type, void* values) {
  const Formula& array = formula_of(block);
  check_copy(array, type, length_of(array));
  if (values == nullptr && length_of(array) > 0) fail("copy was given a null pointer");
  core::read_cells(view_of(array), values, {});
}

void write_block(MemBlock& block, TypeID type, const void* values, std::size_t count) {
  const Formula& array = formula_of(block);
  check_copy(array, type, count);
  if (values == nullptr && count > 0) fail("copy was given a null pointer");
  core::write_cells(view_of(array), values, length_of(array), {});
}

void copy_block(MemBlock& source, MemBlock& destination) {
  const Formula &from = formula_of(source), &to = formula_of(destination);
  check_copy(to, from.type, length_of(from));
  if (from.extent.queue != to.extent.queue) {
    std::vector<std::byte> values(length_of(from) * bytes_of(from.type));
    read_block(source, from.type, values.data());
    return write_block(destination, from.type, values.data(), length_of(from));
  }
  core::assign(view_of(to), core::make_convert(core_type(to.type), core::make_read(view_of(from))));
}

std::shared_ptr<void> map_as(const ElementData& block, TypeID type) {
  check_type(formula_of(block), type, "map");
  return block->map();
}

}  // namespace detail

using detail::Formula;
using detail::formula_of;

std::shared_ptr<void> MemBlock::map() {
  return heddle::detail::map_cells(detail::view_of(formula_of(*this)));
}

cl::Buffer& MemBlock::getBuffer() { return buffer_ = detail::buffer_of(formula_of(*this)); }

void ElementBase::setAsArgument(cl::Kernel& kernel, unsigned int position) const {
  const Formula& f = *formula_;
  if (!f.is_argument()) return;
  const cl_int status =
      f.kind == detail::Kind::variable
          ? kernel.setArg(position, detail::bytes_of(f.type), f.values.get())
          : kernel.setArg(position,
                          const_cast<MemBlock&>(static_cast<const MemBlock&>(*this)).getBuffer());
  if (status != CL_SUCCESS)
    detail::fail("the kernel refused {} as argument {} (OpenCL error {})", f.text, position,
                 status);
}

void swapBuffers(MemBlock& a, MemBlock& b) {
  const Formula &first = formula_of(a), &second = formula_of(b);
  detail::check_type(first, second.type, "swapBuffers");
  detail::Extent(first.extent).merge(second.extent, "the operands of swapBuffers");
  heddle::detail::swap_with_mappings(detail::view_of(first), detail::view_of(second));
}

ElementData generateElementArray(TypeID type, unsigned int size, CommandQueue queue) {
  return detail::with_type(
      type, [&]<class T>(T) -> ElementData { return std::make_shared<Array<T>>(size, queue); });
}

ElementData generateElementArray(TypeID type, unsigned int size) {
  return generateElementArray(type, size, hardware.defaultQueue);
}

}  // namespace acl
