#include "runtime/program/gated_copy.hpp"

#include <fmt/core.h>

#include "generator/graph/graph_writer.hpp"
#include "generator/passes.hpp"
#include "runtime/program/executable.hpp"

namespace heddle::detail {
namespace {

Plan plan_of_copy(std::int64_t bytes, int gates, const Target& target) {
  const Type word = bytes % size_of(Type::u32) == 0 ? Type::u32 : Type::u8;
  const Shape shape{1, {bytes / size_of(word), 1, 1, 1}};
  const GridRef from = plan_grid("from", word, shape), to = plan_grid("to", word, shape);
  from->layout = to->layout = address_cells(shape, size_of(word), {.kind = LayoutKind::dense});
  GraphWriter writer({.grids = {{from}, {to}}, .numbers = {}, .key = {}}, true);
  writer.add({.writes = {whole_access(*to, no_version, word)},
              .shape = shape,
              .value = writer.formula().read(whole_access(*from, writer.current(*from), word))});
  return make_plan({.graph = writer.finish(), .name = "copy", .options = {}, .gates = gates},
                   target);
}

}  // namespace

void copy_behind_gates(DeviceState& device, const BufferRef& from, const BufferRef& to) {
  const auto gates = static_cast<int>(device.gates().size());
  if (gates == 0) return device.copy(*from, *to);
  const std::string key = fmt::format("copy of {} behind {}", from->bytes(), gates);
  std::shared_ptr<Executable> copy = device.plans().find(key);
  if (!copy) {
    copy =
        std::make_shared<Executable>(plan_of_copy(from->bytes(), gates, device.target()), "copy");
    copy->prepare(device);
    device.plans().insert(key, copy);
  }
  std::array buffers{from, to};
  copy->run_on(device, buffers);
}

}  // namespace heddle::detail
