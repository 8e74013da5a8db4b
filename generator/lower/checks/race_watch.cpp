// A shadow has three pairs of words: for the readers, the writers and the values written. A pair
// keeps the highest and the lowest key of the latest time, so it shows whether any key differs from
// one's own. An atomic counts as a read: it clashes only with a plain store. Items that store the
// same value do not clash with each other.
//
// Groups are never in order, so between them there is one time, and the key is the group. Within a
// group a second shadow has the barriers as its time, and the item as its key.
#include "generator/lower/checks/race_watch.hpp"

#include <algorithm>
#include <unordered_set>

#include "generator/graph/races.hpp"

namespace heddle::detail {
namespace {

constexpr std::int64_t shadow_words = 6;
constexpr int item_bits = 13, group_bits = 31;
/// Local arrays are watched in this many groups.
constexpr std::int64_t watched_groups = 256;
/// Shadows take at most one part in this many of the device's memory.
constexpr std::int64_t memory_share = 8;

std::int64_t words_per_element(const ItemKernel& kernel, bool is_local) {
  return (kernel.group_size && !is_local ? 2 : 1) * shadow_words;
}

}  // namespace

Shadows shadows_for(const StepGraph& graph, const GraphNode& node, const Context& context) {
  const ItemKernel& kernel = *node.items;
  Shadows shadows;
  if (!context.options.checked) return shadows;
  const std::vector<const Node*> stores = stores_that_may_race(kernel);
  for (const Node* store : stores) {
    if (shadows.parts.contains(memory_of(*store))) continue;
    Shadows::Part& part = shadows.parts[memory_of(*store)];
    if (const Scratch* local = store->scratch()) {
      part.element_bytes = size_of(local->stored);
      part.elements_per_group = local->size;
      part.elements = local->size * watched_groups;
      continue;
    }
    for_each_action(kernel.body, [&](const Action& action) {
      if (action.kind != Action::Kind::evaluate || memory_of(*action.node) != memory_of(*store))
        return;
      const int bytes = size_of((*action.node->view())->placement.type);
      part.element_bytes = std::min(part.element_bytes, bytes);
    });
    part.elements =
        graph.edge(node.operands.at(store->view()->get())).grid->bytes() / part.element_bytes;
  }
  const std::int64_t room = context.target.memory_bytes / memory_share / 4 /
                            std::max<std::int64_t>(std::ssize(shadows.parts), 1);
  std::unordered_set<const void*> placed;
  for (const Node* store : stores) {
    if (!placed.insert(memory_of(*store)).second) continue;
    Shadows::Part& part = shadows.parts.at(memory_of(*store));
    const std::int64_t each = words_per_element(kernel, store->scratch() != nullptr);
    part.elements = std::clamp<std::int64_t>(part.elements, 1, room / each);
    part.first_word = std::exchange(shadows.words, shadows.words + part.elements * each);
  }
  return shadows;
}

RaceWatch::RaceWatch(Builder& builder, KernelOperands& operands, Reporter& reporter,
                     const ItemLaunch& launch, const ItemKernel& kernel, const Shadows& shadows,
                     int width)
    : b_(builder),
      operands_(operands),
      reporter_(reporter),
      launch_(launch),
      kernel_(kernel),
      shadows_(shadows),
      width_(width) {
  if (shadows.words > 0 && kernel.group_size) phase_ = b_.declare("phase", 1, word(1));
}

/// Counts with x fastest.
Value RaceWatch::linear(std::span<const Value> ids, std::span<const std::int64_t> counts,
                        int lane) {
  Value place = b_.index(0);
  for (int axis = kernel_.rank; axis-- > 0;) {
    const int number = launch_.geometry[axis].count_number;
    const Value count = !counts.empty() ? b_.index(counts[axis])
                        : number < 0    ? b_.index(launch_.geometry[axis].count)
                                        : operands_.number(number, Type::i64);
    const Value before = b_.apply(Op::multiply, place, count);
    place = b_.apply(Op::add, before, b_.extract(ids[axis], lane));
  }
  return place;
}

/// Its high bits are the best mixed.
Value RaceWatch::digest_of(Value value) {
  const Type type = b_[value].type;
  if (is_floating(type))
    value = b_.apply(Op::bit_cast, integer_type(size_of(type), false), {value});
  const Value mixed = b_.apply(Op::multiply, b_.convert(Type::u64, value),
                               b_.constant(Type::u64, 0x9e3779b97f4a7c15));
  return b_.convert(Type::u32, b_.apply(Op::shift_right, mixed, b_.constant(Type::u64, 32)));
}

Value RaceWatch::meets_other(Value pair, const Mark& mark, Value key, bool leaves_mark) {
  const int memory = operands_.memory(shadows_.buffer, true);
  const Value bits = word(mark.key_bits), keys = word((std::uint64_t{1} << mark.key_bits) - 1);
  const Value time = b_.apply(Op::shift_left, mark.time, bits);
  const Value highest = b_.apply(Op::bit_or, time, b_.apply(Op::bit_and, key, keys));
  Value differs = b_.boolean(false);
  for (const int side : {0, 1}) {
    const Value own = side == 0 ? highest : b_.apply(Op::bit_xor, highest, keys);
    const Value found =
        b_.atomic(AtomicKind::max, memory, b_.plus(pair, side), {leaves_mark ? own : word(0)});
    const Value is_recent = b_.apply(Op::equal, b_.apply(Op::shift_right, found, bits), mark.time);
    differs =
        b_.apply(Op::bit_or, differs, b_.both(is_recent, b_.apply(Op::not_equal, found, own)));
  }
  return differs;
}

/// `written` is the digest of the value, for a store.
Value RaceWatch::clashes(Value shadow, const Mark& mark, Value written) {
  const Value readers = shadow, writers = b_.plus(shadow, 2), values = b_.plus(shadow, 4);
  if (written == no_value) {
    meets_other(readers, mark, mark.who, true);
    return meets_other(writers, mark, mark.who, false);
  }
  const Value other_writer = meets_other(writers, mark, mark.who, true);
  const Value key = b_.apply(Op::shift_right, written, word(32 - mark.key_bits));
  const Value overwrites = b_.both(other_writer, meets_other(values, mark, key, true));
  return b_.apply(Op::bit_or, overwrites, meets_other(readers, mark, mark.who, false));
}

void RaceWatch::note_lane(const Node& node, const Values& operands, Value element, int lane,
                          Where where) {
  const Shadows::Part& part = shadows_.parts.at(memory_of(node));
  const bool is_local = node.scratch() != nullptr;
  const Value group = linear(kernel_.group_size ? launch_.groups : launch_.items, {}, lane);
  element = b_.apply(Op::add, b_.times(group, part.elements_per_group), element);
  b_.branch(b_.apply(Op::less, element, b_.index(part.elements)), [&] {
    Value shadow =
        b_.plus(b_.times(element, words_per_element(kernel_, is_local)), part.first_word);
    const Value written =
        node.op == Op::store ? digest_of(b_.extract(operands.back(), lane)) : no_value;
    Value fails = b_.boolean(false);
    if (!is_local) {
      fails = clashes(shadow, {word(1), b_.convert(Type::u32, group), group_bits}, written);
      shadow = b_.plus(shadow, shadow_words);
    }
    if (kernel_.group_size) {
      // Once the time has run out of bits, no mark is recent.
      const Value item = linear(launch_.items, kernel_.group_size->extents, lane);
      const Mark mark{b_.get(phase_), b_.convert(Type::u32, item), item_bits};
      fails = b_.apply(Op::bit_or, fails, clashes(shadow, mark, written));
    }
    Values subscripts;
    for (int axis = 0; axis < node.bounds().rank; ++axis)
      subscripts.push_back(b_.extract(operands[axis], lane));
    reporter_.report(fails,
                     {"a race: a work-item writes an element of " + describe_memory(node) +
                          " that another touches, at index",
                      node.bounds().rank, where},
                     subscripts);
  });
}

void RaceWatch::note(const Node& node, const Values& operands, ItemMemory& memory, Value mask,
                     Where where) {
  if (node.op == Op::barrier && phase_ >= 0)
    b_.set(phase_, b_.apply(Op::add, b_.get(phase_), word(1)));
  const auto part = shadows_.parts.find(memory_of(node));
  if (part == shadows_.parts.end() || node.is_sound()) return;
  const ItemMemory::Place place = memory.place_of(node, operands);
  const Value element = b_.times(place.index, size_of(place.stored) / part->second.element_bytes);
  for (int lane = 0; lane < width_; ++lane) {
    b_.branch(b_.extract(mask, lane),
              [&] { note_lane(node, operands, b_.extract(element, lane), lane, where); });
  }
}

}  // namespace heddle::detail
