#include <algorithm>
#include <cstring>
#include <heddle/algebra/field_parts.hpp>

#include "elements/boundary_rule.hpp"
#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"
#include "elements/node.hpp"
#include "elements/strided_copy.hpp"
#include "runtime/distributed/hooks.hpp"

namespace heddle::detail {
namespace {

/// A packed struct may put a member where a device cannot load it.
void check_alignment(const HostLayout& layout, Where where) {
  for (const auto [type, offset] : layout.leaves) {
    if (offset % size_of(type) != 0 || layout.bytes % size_of(type) != 0) {
      fail(where,
           "a member of type {} lies at byte {} of a struct of {} bytes, so it is not aligned: "
           "do not pack the struct",
           name_of(type), offset, layout.bytes);
    }
  }
}

void check_slip(const HostLayout& layout, Storage storage, int first, int rank, Where where) {
  if (!layout.is_vector)
    fail(where, "slip() is for a field of vectors: set it on the member that is one");
  if (storage == Storage::interleaved) fail(where, "slip() needs Storage::by_component");
  if (first < 0 || first > std::ssize(layout.leaves) - rank) {
    fail(where, "slip({}) needs a component for each of {} axes from that one on, and there are {}",
         first, rank, layout.leaves.size());
  }
}

Boundary for_component(const Boundary& boundary, std::size_t component) {
  BoundaryRule rule = Inside::handle(boundary);
  if (rule.slip) rule.slip->component = static_cast<int>(component);
  return {Inside{}, std::move(rule)};
}

/// Throws before any component has taken the rule.
void check_rule(const HostLayout& layout, Storage storage, int rank, const Boundary& boundary,
                Where where) {
  const BoundaryRule& rule = Inside::handle(boundary);
  if (rule.slip) check_slip(layout, storage, rule.slip->first, rank, where);
  if ((rule.value || rule.expression) && storage == Storage::interleaved) {
    fail(where, "a boundary that reads a scalar or field needs Storage::by_component");
  }
  for (const auto& leaf : layout.leaves) {
    const Type type = loaded_type(leaf.type);
    check_rule_suits(rule, leaf.type, where);
    if (rule.value && loaded_type(rule.value->placement.type) != type) {
      fail(where, "the boundary value, {}, does not suit a component of type {}",
           describe(*rule.value), name_of(leaf.type));
    }
    if (rule.expression && rule.expression->type != type) {
      fail(where, "a boundary value of {} does not suit a component of type {}",
           name_of(rule.expression->type), name_of(leaf.type));
    }
  }
}

}  // namespace

FieldParts::FieldParts(const Device& device, HostLayout layout, Integers extents,
                       const Boundary& boundary, Storage storage, const Layout& device_layout,
                       Where where, const Staggering& place)
    : layout_(std::move(layout)), storage_(storage) {
  check_alignment(layout_, where);
  check_rule(layout_, storage, static_cast<int>(extents.size()), boundary, where);
  if (storage == Storage::interleaved) {
    set_cells(
        make_field(device, {Type::u8, layout_.bytes}, extents, boundary, where, device_layout));
    return;
  }
  for (const auto& leaf : layout_.leaves) {
    leaves_.push_back(make_field(device, {leaf.type, size_of(leaf.type)}, extents,
                                 for_component(boundary, leaves_.size()), where, device_layout,
                                 place));
  }
}

FieldParts::FieldParts(HostLayout layout, ViewRef cells, const Boundary& boundary, Where where)
    : layout_(std::move(layout)), storage_(Storage::interleaved) {
  check_rule(layout_, storage_, cells->shape.rank, boundary, where);
  set_cells(std::move(cells));
}

FieldParts::FieldParts(HostLayout layout, const Device& device)
    : layout_(std::move(layout)), storage_(Storage::by_component) {
  for (const auto& leaf : layout_.leaves) leaves_.push_back(make_scalar(device, leaf.type));
}

FieldParts::FieldParts(HostLayout layout, std::vector<ViewRef> scalars)
    : layout_(std::move(layout)), storage_(Storage::by_component), leaves_(std::move(scalars)) {}

Device device_of(const Nodes& values, Where where) {
  const auto found = std::ranges::find_if(
      values, [](const NodeRef& value) { return value->has_read || value->shaped != nullptr; });
  return device_of(found != values.end() ? *found : values.front(), where);
}

void FieldParts::set_cells(ViewRef cells) {
  cells_ = std::move(cells);
  leaves_.clear();
  for (const auto [type, offset] : layout_.leaves) {
    leaves_.push_back(member_view(cells_, type, offset));
  }
  mark_members(*cells_->grid, leaves_);
}

const std::vector<ViewRef>& FieldParts::leaves() const {
  if (leaves_.empty()) live(nullptr);
  return leaves_;
}

std::vector<ViewRef> FieldParts::views() const {
  std::vector<ViewRef> all = leaves();
  if (cells_) all.insert(all.begin(), cells_);
  return all;
}

std::size_t FieldParts::leaf_within(std::int64_t offset, std::int64_t bytes) const {
  const auto found = std::ranges::find_if(layout_.leaves, [&](const HostLayout::Leaf& leaf) {
    return leaf.offset >= offset && leaf.offset < offset + bytes;
  });
  return static_cast<std::size_t>(found - layout_.leaves.begin());
}

FieldParts FieldParts::member(std::size_t start, HostLayout layout) const {
  FieldParts result = *this;
  const auto own = std::span(leaves()).subspan(start, layout.leaves.size());
  result.leaves_.assign(own.begin(), own.end());
  result.layout_ = std::move(layout);
  result.cells_ = nullptr;
  result.name_ = std::make_shared<std::string>(*name_);
  return result;
}

FieldParts mapped(FieldParts parts, ViewMap map) {
  parts.leaves();
  if (parts.cells_) parts.cells_ = map(parts.cells_);
  for (ViewRef& leaf : parts.leaves_) leaf = map(leaf);
  return parts;
}

FieldParts FieldParts::clone() const {
  FieldParts result = *this;
  result.name_ = std::make_shared<std::string>(name());
  if (cells_) {
    result.set_cells(make_field_like(cells_));
  } else {
    result.storage_ = Storage::by_component;
    for (ViewRef& leaf : result.leaves_) leaf = make_field_like(leaf);
  }
  result.assign(reads(), {});
  return result;
}

std::string FieldParts::name() const {
  const ViewRef& any = first();
  return storage_ == Storage::interleaved ? name_of(any) : *name_;
}

void FieldParts::set_name(std::string_view name) {
  if (storage_ == Storage::interleaved) return detail::set_name(first(), name);
  for (std::size_t k = 0; k < leaves().size(); ++k) {
    detail::set_name(leaves_[k], name.empty() ? "" : fmt::format("{}_{}", name, k));
  }
  *name_ = name;
}

void FieldParts::set_boundary(int axis, Side side, const Boundary& rule, Where where) const {
  check_rule(layout_, storage_, first()->shape.rank, rule, where);
  if (cells_) return detail::set_boundary(cells_, axis, side, rule, where);
  for (std::size_t k = 0; k < leaves_.size(); ++k)
    detail::set_boundary(leaves_[k], axis, side, for_component(rule, k), where);
}

Nodes FieldParts::reads() const {
  Nodes nodes;
  for (const ViewRef& leaf : leaves()) nodes.push_back(make_read(leaf));
  return nodes;
}

Nodes FieldParts::loads(std::span<const NodeRef> subscripts) const {
  Nodes nodes;
  for (const ViewRef& leaf : leaves()) nodes.push_back(record_load(leaf, subscripts));
  return nodes;
}

void FieldParts::assign(const Nodes& values, Where where) const {
  std::vector<Assignment> assignments;
  for (std::size_t k = 0; k < leaves().size(); ++k) assignments.push_back({leaves_[k], values[k]});
  detail::assign(assignments, where);
}

void FieldParts::move_from(FieldParts& other, Holder& holder, Holder& others_holder) {
  // The name of the whole goes where those of the grids go.
  const auto names_of = [](const FieldParts& parts) {
    return parts.leaves_.empty() ? std::array<std::string, 2>{}
                                 : std::array{name_of(parts.first()), parts.name()};
  };
  const auto mine = names_of(*this), theirs = names_of(other);
  if (holder.move_from(others_holder, [&] { assign(other.reads(), {}); })) *this = std::move(other);
  if (!leaves_.empty()) *name_ = (name_of(first()) == mine[0] ? mine : theirs)[1];
}

void FieldParts::swap_with(const FieldParts& other, Where where) const {
  const View &mine = *first(), &theirs = *other.first();
  if (storage_ != other.storage_) {
    fail(where, "{} and {} cannot be swapped: one is interleaved and one is stored by component",
         describe(mine), describe(theirs));
  }
  if (cells_ && other.cells_) return swap_contents(cells_, other.cells_, where);
  for (std::size_t k = 0; k < leaves_.size(); ++k)
    swap_contents(leaves_[k], other.leaves_[k], where);
}

void FieldParts::read(void* cells, Where where) const {
  if (cells_) return read_cells(cells_, cells, where);
  const std::int64_t count = cell_count(first());
  for (std::size_t k = 0; k < leaves_.size(); ++k) {
    const auto [type, offset] = layout_.leaves[k];
    auto numbers = host_vector<std::byte>(count * size_of(type), where, count * size_of(type));
    read_cells(leaves_[k], numbers.data(), where);
    if (count == 0) continue;
    copy_strided(type, static_cast<std::byte*>(cells) + offset, layout_.bytes, numbers.data(),
                 size_of(type), count);
  }
}

std::vector<StagedPart> FieldParts::read_async(Where where) const {
  if (cells_) return {{download_staged(cells_, where)}};
  std::vector<StagedPart> parts;
  for (std::size_t k = 0; k < leaves().size(); ++k) {
    parts.push_back({download_staged(leaves_[k], where), layout_.leaves[k].offset});
  }
  return parts;
}

const ViewRef& FieldParts::whole_cells(Where where) const {
  if (!cells_) {
    fail(where,
         "a HostArray holds whole cells, and the components of {} lie apart: copy each "
         "component(k), or use Storage::interleaved",
         describe(*first()));
  }
  return cells_;
}

std::vector<std::byte> FieldParts::gather(std::size_t leaf, const void* cells,
                                          std::int64_t count) const {
  if (count == 0) return {};
  const auto [type, offset] = layout_.leaves[leaf];
  auto numbers = host_vector<std::byte>(count * size_of(type), {}, count * size_of(type));
  copy_strided(type, numbers.data(), size_of(type), static_cast<const std::byte*>(cells) + offset,
               layout_.bytes, count);
  return numbers;
}

void FieldParts::write(const void* cells, std::int64_t count, Where where) const {
  if (cells_) return write_cells(cells_, cells, count, where);
  for (std::size_t k = 0; k < leaves().size(); ++k) {
    write_cells(leaves_[k], gather(k, cells, count).data(), count, where);
  }
}

void FieldParts::write_async(std::shared_ptr<const void> cells, std::int64_t count,
                             Where where) const {
  if (cells_) return write_cells_async(cells_, std::move(cells), count, where);
  for (std::size_t k = 0; k < leaves().size(); ++k) {
    const auto numbers = std::make_shared<std::vector<std::byte>>(gather(k, cells.get(), count));
    write_cells_async(leaves_[k], {numbers, numbers->data()}, count, where);
  }
}

}  // namespace heddle::detail
