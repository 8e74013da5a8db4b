#include "runtime/io/cells.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "elements/fail.hpp"
#include "elements/strided_copy.hpp"
#include "runtime/memory/host_block.hpp"

namespace heddle::detail {
namespace {

void copy_numbers(Type type, char* to, std::int64_t to_step, const char* from,
                  std::int64_t from_step, std::int64_t count) {
  copy_strided(type, reinterpret_cast<std::byte*>(to), to_step,
               reinterpret_cast<const std::byte*>(from), from_step, count);
}

}  // namespace

Snapshot::Snapshot(const Named& field, Where where)
    : name(field.name), form(field.form), extents(extents_of(field)) {
  for (const ViewRef& leaf : field.leaves) leaves_.push_back(download_staged(leaf, where));
}

void Snapshot::stream(Callback<void(std::string_view)> take) {
  const std::vector<HostRef> leaves = std::move(leaves_);
  // Not `host_access`, which would throw a failure that the device had later.
  for (const HostRef& leaf : leaves) {
    for (const MarkerRef& marker : leaf->predecessors(false)) marker->wait();
  }
  const auto numbers = [&](std::size_t k, std::int64_t first) {
    return static_cast<const char*>(leaves[k]->memory.get()) + first * size_of(form.types[k]);
  };
  constexpr std::int64_t piece_bytes = 256 << 10;  // stays in the cache while every leaf is added
  const std::int64_t total = count_of(extents), stride = cell_bytes(form);
  const std::int64_t most = std::max<std::int64_t>(piece_bytes / stride, 1);
  std::string cells;
  for (std::int64_t first = 0; first < total; first += most) {
    const std::int64_t count = std::min(most, total - first);
    if (leaves.size() == 1) {
      take({numbers(0, first), numbers(0, first + count)});
      continue;
    }
    cells.resize(count * stride);
    char* to = cells.data();
    for (std::size_t k = 0; k < leaves.size(); to += size_of(form.types[k++]))
      copy_numbers(form.types[k], to, stride, numbers(k, first), size_of(form.types[k]), count);
    take(cells);
  }
}

std::vector<Snapshot> snapshots_of(const FieldList& fields, Where where) {
  std::vector<Snapshot> snapshots;
  for (const Named& field : fields) snapshots.emplace_back(field, where);
  return snapshots;
}

void write_packed(const Named& field, std::string_view cells, Where where) {
  const std::int64_t count = count_of(extents_of(field));
  if (count == 0) return;
  unpack_leaves(
      field, cells.substr(0, count * cell_bytes(field.form)),
      [&](const ViewRef& leaf, const void* numbers) { write_cells(leaf, numbers, count, where); });
}

void unpack_leaves(const Named& field, std::string_view cells,
                   Callback<void(const ViewRef&, const void*)> take) {
  const std::int64_t stride = cell_bytes(field.form), count = std::ssize(cells) / stride;
  std::string leaf;
  const char* from = cells.data();
  for (std::size_t k = 0; k < field.leaves.size(); ++k) {
    const Type type = field.form.types[k];
    const int bytes = size_of(type);
    if (bytes == stride && type != Type::boolean) return take(field.leaves[k], from);
    leaf.resize(count * bytes);
    copy_numbers(type, leaf.data(), bytes, from, stride, count);
    if (type == Type::boolean) {
      for (char& byte : leaf) byte = static_cast<char>(byte != 0);
    }
    take(field.leaves[k], leaf.data());
    from += bytes;
  }
}

Dimensions extents_of(const Named& field) {
  if (field.program) fail("a Program has no cells: it can only be an entry of a checkpoint");
  if (field.particles) fail("{}", only_in_checkpoints);
  const Integers extents = extents_of(field.leaves.front());
  return {extents.begin(), extents.end()};
}

std::int64_t cell_bytes(const CellForm& form) {
  std::int64_t bytes = 0;
  for (const Type type : form.types) bytes += size_of(type);
  return bytes;
}

bool mixes_types(const CellForm& form) {
  return std::ranges::count(form.types, form.types.front()) != std::ssize(form.types);
}

Dimensions array_shape(const Dimensions& extents, const CellForm& form) {
  Dimensions shape(extents.rbegin(), extents.rend());
  if (form.is_struct) return shape;
  for (const std::int64_t axis : form.axes) shape.push_back(axis);
  return shape;
}

std::string label_of(const Named& field) {
  const char* kind = field.program ? "Program" : extents_of(field).empty() ? "scalar" : "field";
  return field.name.empty() ? fmt::format("the {}", kind)
                            : fmt::format("the {} '{}'", kind, field.name);
}

std::string fault_in_names(const FieldList& fields) {
  std::set<std::string_view> seen;
  for (const Named& field : fields) {
    if (field.name.empty()) {
      return fmt::format("entry {} of the list has no name: use set_name, or write {{\"name\", u}}",
                         seen.size() + 1);
    }
    if (!seen.insert(field.name).second) {
      return fmt::format("two entries of the list are named '{}'", field.name);
    }
  }
  return {};
}

std::string fault_in_geometry(const heddle::Geometry& geometry) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double origin = geometry.origin[axis], spacing = geometry.spacing[axis];
    if (!(std::isfinite(origin) && std::isfinite(spacing) && spacing > 0)) {
      return fmt::format(
          "axis {} has the origin {} and the spacing {}: both must be finite, and the spacing "
          "positive",
          axis, origin, spacing);
    }
  }
  return {};
}

}  // namespace heddle::detail
