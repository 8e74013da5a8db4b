#include "runtime/distributed/packing.hpp"

#include "generator/passes.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/memory/rows.hpp"
#include "runtime/program/dump.hpp"
#include "runtime/program/executable.hpp"

namespace heddle::detail {
namespace {

template <class Entry>
int place_in(std::vector<Entry>& entries, const Entry& entry) {
  const auto place = std::ranges::find(entries, entry) - entries.begin();
  if (place == std::ssize(entries)) entries.push_back(entry);
  return static_cast<int>(place);
}

void append_key(const PackedView& packed, std::string& key) {
  const auto append = [&](auto... figures) {
    const std::array<std::int64_t, sizeof...(figures)> all{figures...};
    key.append(reinterpret_cast<const char*>(all.data()), sizeof all);
  };
  const View& view = *packed.view;
  const Addressing& layout = view.grid->layout;
  append(packed.slot, packed.packed_slot, packed.first_byte, view.element_bytes(),
         view.placement.byte_offset, view.grid->cell_bytes, view.grid->shape.rank, layout.offset,
         layout.base_alignment);
  append(layout.blocks.count, layout.blocks.size, layout.blocks.last_size, layout.blocks.ring,
         layout.blocks.lanes);
  for (int axis = 0; axis < max_rank; ++axis) {
    const auto [source, origin, step] = view.placement.axes[axis];
    append(view.shape[axis], layout.strides[axis], source, origin, step);
  }
}

void copy_part_of_array(DeviceState& device, const BoxedView& part, bool packs) {
  const Rows own = rows_to_transfer(*part.view).at(0), boxed{part.first_byte, own.length};
  use_view(*part.view, !packs, [&] {
    Buffer &array = *storage_of(*part.view->grid).buffer, &box = *part.box;
    device.queues().use(array, !packs);
    device.queues().use(box, packs);
    packs ? device.backend().copy(array, own, box, boxed.offset)
          : device.backend().copy(box, boxed, array, own.offset);
    device.count_queued();
  });
}

}  // namespace

void copy_boxed(DeviceState& device, std::span<const BoxedView> views, bool packs) {
  std::vector<GridRef> grids;
  std::vector<BufferRef> buffers;  // the boxes, and then the grids'
  for (const BoxedView& each : views) place_in(buffers, each.box);
  std::vector<PackedView> packed;
  const char* name = packs ? "pack" : "unpack";
  std::string key = name;

  for (const BoxedView& each : views) {
    const auto& [view, box, first_byte, is_part_of_array] = each;
    if (is_part_of_array) copy_part_of_array(device, each, packs);
    if (is_part_of_array || view->shape.cells() == 0) continue;
    const int slot = static_cast<int>(buffers.size()) + place_in(grids, view->grid);
    append_key(
        packed.emplace_back(PackedView{view.get(), slot, place_in(buffers, box), first_byte}), key);
  }
  if (packed.empty()) return;
  std::shared_ptr<Executable> copy = device.plans().find(key);
  if (!copy) {
    const Target& target = device.target();
    copy = std::make_shared<Executable>(
        plan_of_kernels(lower_packing(packed, packs, target), name, inspection_for(name), target),
        name);
    copy->prepare(device);
    device.plans().insert(key, copy);
  }
  std::vector<Inventory::Entry> used;
  used.reserve(grids.size());
  for (const GridRef& grid : grids) used.push_back({grid, !packs});
  use_grids(device, used, [&] {
    for (const GridRef& grid : grids) buffers.push_back(storage_of(*grid).buffer);
    copy->run_on(device, buffers);
  });
}

}  // namespace heddle::detail
