#include "replay/item_memory.hpp"

#include <heddle/elements/atomics.hpp>

#include "runtime/storage.hpp"

namespace acl::detail {
namespace {

using core::AtomicKind;
using core::NodeRef;
using core::Op;
using core::ScratchKind;
using core::Type;

constexpr std::int64_t word_limit = std::int64_t{1} << 31;

NodeRef index_constant(std::int64_t value) {
  return core::make_constant(Type::i64, core::Number(value));
}

NodeRef plus(NodeRef sum, std::int64_t factor, NodeRef term) {
  return core::make_op(
      Op::add, Type::i64, std::move(sum),
      core::make_op(Op::multiply, Type::i64, std::move(term), index_constant(factor)));
}

std::int64_t length_of(const Formula& array) {
  return array.storage ? array.storage->size : *array.extent.size;
}

AtomicKind atomic_kind(std::string_view name, const Formula& array) {
  const std::string_view operation = name.substr(name.find('_') + 1);
  if (operation == "add" || operation == "sub") return AtomicKind::add;
  if (operation == "xchg") return AtomicKind::exchange;
  if (operation == "min") return AtomicKind::min;
  if (operation == "max") return AtomicKind::max;
  if (!is_floating(core_type(array.type))) {
    if (operation == "and") return AtomicKind::bit_and;
    if (operation == "or") return AtomicKind::bit_or;
    if (operation == "xor") return AtomicKind::bit_xor;
  }
  fail("there is no atomic function \"{}\" for a {}", name, name_of(array.type));
}

}  // namespace

Temporary::Temporary(Type type)
    : type_(type), scratch_(core::declare_scratch(ScratchKind::variable, type, 1, {})) {
  set({core::make_constant(type, {}), type});
}

ItemMemory::ItemMemory(const Setting& setting, const Survey& used, const WorkItem& self,
                       const std::vector<Snapshot>& snapshots, Accesses& accesses)
    : setting_(setting), self_(self), snapshots_(snapshots), accesses_(accesses) {
  for (const Formula* memory : used.memories()) {
    const Type type = core_type(memory->type);
    const bool is_written = setting.survey.is_written(*memory);
    if (memory->kind == Kind::private_variable) {
      variables_.emplace(memory, type);
    } else if (memory->kind == Kind::variable && is_written) {
      const NodeRef initial = setting.arguments.node(setting.arguments.number_of(*memory));
      variables_.emplace(memory, type).first->second.set({initial, type});
    } else if (memory->kind == Kind::local_array) {
      arrays_[memory] =
          core::declare_scratch(ScratchKind::local_array, type, length_of(*memory), {});
    } else if (memory->kind == Kind::private_array) {
      declare_private_array(*memory, is_written);
    }
  }
}

void ItemMemory::declare_private_array(const Formula& array, bool is_written) {
  const Type type = core_type(array.type);
  const std::size_t length = *array.extent.size;
  const core::ScratchRef table = core::make_table(
      type, {static_cast<const std::byte*>(array.values.get()), length * bytes_of(array.type)});
  arrays_[&array] = table;
  if (!is_written) return;
  arrays_[&array] = core::declare_scratch(ScratchKind::private_array, type, length_of(array), {});
  const auto fill = [&](const heddle::Index& i) {
    const NodeRef at = core::node_of(i);
    core::record_store(element(array, at), core::record_load(table, {&at, 1}));
  };
  core::record_for(index_constant(0), index_constant(length_of(array)), index_constant(1), fill,
                   {});
}

/// Without the wrapping of `uint`, Heddle sees that neighbouring items reach neighbouring elements.
NodeRef ItemMemory::node_of(const Affine& affine) const {
  NodeRef sum = index_constant(affine.constant);
  for (const auto& [number, factor] : affine.variables) {
    const NodeRef word = core::make_convert(Type::i32, setting_.arguments.node(number));
    sum = plus(sum, factor, core::make_convert(Type::i64, word));
  }
  if (affine.groups != 0) sum = plus(sum, affine.groups, self_.group);
  return plus(sum, affine.items, self_.item);
}

std::pair<std::int64_t, std::int64_t> ItemMemory::range_of(const Affine& affine) const {
  std::pair range(affine.constant, affine.constant);
  for (const std::int64_t span :
       {affine.items * (self_.items - 1), affine.groups * (self_.groups - 1)}) {
    (span < 0 ? range.first : range.second) += std::clamp(span, -4 * word_limit, 4 * word_limit);
  }
  return range;
}

ItemMemory::Position ItemMemory::position(const Formula& array, const Value& subscript) const {
  if (is_floating(subscript.type))
    fail("the filter of an excerpt from {} must be an integer", array.text);
  const std::int64_t length = length_of(array);
  const auto [low, high] = range_of(subscript.affine.value_or(Affine{}));
  // Only so large an array has a place for what is a negative offset in 32 bits.
  const bool may_wrap = low < -word_limit || high >= word_limit || length > word_limit;
  if (!subscript.affine || (may_wrap && subscript.affine != Affine{.items = 1})) {
    return {plus(converted(subscript, Type::i64).node, 1, index_constant(array.offset)), {}};
  }
  Affine affine = *subscript.affine;
  affine.constant += array.offset;
  Position at{node_of(affine), affine};
  if (affine.variables.empty() && (low + array.offset < 0 || high + array.offset >= length)) {
    const auto is_below = [](const NodeRef& a, const NodeRef& b) {
      return core::make_op(Op::less, Type::boolean, a, b);
    };
    at.is_inside = core::make_op(Op::bit_and, Type::boolean, is_below(index_constant(-1), at.node),
                                 is_below(at.node, index_constant(length)));
  }
  return at;
}

NodeRef ItemMemory::element(const Formula& array, const NodeRef& position) const {
  if (array.storage) return core::record_load(array.storage->view, {&position, 1});
  return core::record_load(arrays_.at(&array), {&position, 1});
}

Value ItemMemory::read(const Formula& array, const Position& at) const {
  const Type type = core_type(array.type);
  const auto snapshot = std::ranges::find(snapshots_, array.storage.get(),
                                          [](const Snapshot& each) { return each.hazard.storage; });
  if (snapshot == snapshots_.end() || at.affine == snapshot->hazard.written)
    return {element(array, at.node), type};
  const Affine& written = snapshot->hazard.written;
  Value old{core::record_load(snapshot->view, {&at.node, 1}), type};
  if (at.affine && at.affine->differs_by_constant(written)) return old;
  // An item still sees what it has stored itself.
  const NodeRef own = node_of(written);
  return choose(apply_infix("==", {at.node, Type::i64}, {own, Type::i64}),
                {element(array, own), type}, old);
}

Value ItemMemory::load(const Formula& array, const Value& subscript) {
  const Position at = position(array, subscript);
  if (array.storage) accesses_.read(*array.storage, at.affine);
  if (!at.is_inside) return read(array, at);
  const Temporary result(core_type(array.type));
  core::record_if(at.is_inside, [&] { result.set(read(array, at)); }, {});
  return result.get();
}

void ItemMemory::write(const Formula& array, const Position& at, bool is_certain,
                       core::Callback<void()> effect) {
  if (!at.is_inside) return effect();
  if (is_certain) {
    const auto [low, high] = range_of(*at.affine);
    fail("a statement assigns the elements {} to {} of {}, which has {}", low, high, array.text,
         length_of(array));
  }
  core::record_if(at.is_inside, effect, {});
}

void ItemMemory::store(const Formula& array, const Value& subscript, const Value& value,
                       bool is_certain) {
  const Position at = position(array, subscript);
  if (array.storage) accesses_.write(*array.storage, at.affine, is_certain);
  write(array, at, is_certain, [&] { core::record_store(element(array, at.node), value.node); });
}

Value ItemMemory::atomic(std::string_view name, const Formula& array, const Value& subscript,
                         const Value& value, bool is_certain) {
  if (array.kind != Kind::array && array.kind != Kind::local_array) {
    fail("{} needs an Array or a LocalArray, not {}", name, array.text);
  }
  const AtomicKind kind = atomic_kind(name, array);
  const NodeRef operand = name.ends_with("_sub") ? apply_prefix("-", value).node : value.node;
  const Position at = position(array, subscript);
  if (array.storage) accesses_.write(*array.storage, {}, false);
  const Temporary old(value.type);
  write(array, at, is_certain, [&] {
    old.set({core::record_atomic(kind, element(array, at.node), {}, operand, {}), value.type});
  });
  return old.get();
}

core::ViewRef ItemMemory::lend(const Formula& array) {
  accesses_.write(*array.storage, {}, false);
  return array.storage->part(array.offset, *array.extent.size);
}

}  // namespace acl::detail
