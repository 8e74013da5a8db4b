// Value numbering, memory and blocks.
#include "generator/ir/builder.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <tuple>

namespace heddle::detail {
namespace {

auto identity_of(const Instruction& i) {
  return std::tie(i.code, i.type, i.lanes, i.bits, i.op, i.memory, i.aligned);
}

std::size_t hash_of(const Instruction& instruction) {
  std::size_t hash = boost::hash_value(identity_of(instruction));
  boost::hash_range(hash, instruction.operands.begin(), instruction.operands.end());
  return hash;
}

/// Rounds the ends inwards to multiples of the power of two that divides the value.
Facts intersect(Facts facts, Range range) {
  const Wide unit = Wide{1} << std::min(facts.zero_bits, 62);
  facts.low = std::max(facts.low, (range.low + unit - 1) & -unit);
  facts.high = std::max(facts.low, std::min(facts.high, range.high & -unit));
  return facts;
}

}  // namespace

Builder::Builder() : open_(1), depth_of_block_{0} { kernel_.blocks.emplace_back(); }

Value Builder::add_value(Instruction instruction, bool may_leave_loops, std::uint64_t version) {
  Value& known = latest_.entry(hash_of(instruction), instruction.operands, [&](Value other) {
    return identity_of(kernel_[other]) == identity_of(instruction) &&
           kernel_[other].operands == instruction.operands;
  });
  if (known != no_value && versions_[known] == version && is_visible(known)) return known;
  int needed = 0;
  for (const Value operand : instruction.operands) {
    needed = std::max(needed, depth_of_block_[kernel_[operand].block]);
  }
  // Work stays inside its branch, which may be rare. What has no operands is no work.
  const bool is_free = instruction.operands.empty();
  int depth = static_cast<int>(open_.size()) - 1;
  while (may_leave_loops && depth > needed && (is_free || open_[depth].is_loop)) --depth;

  known = static_cast<Value>(kernel_.instructions.size());
  versions_.resize(known);
  versions_.push_back(version);
  instruction.block = open_[depth].block;
  kernel_.blocks[instruction.block].push_back(known);
  kernel_.instructions.push_back(std::move(instruction));
  return known;
}

Value Builder::add_here(Instruction instruction) {
  const auto value = static_cast<Value>(kernel_.instructions.size());
  instruction.block = open_.back().block;
  kernel_.blocks[instruction.block].push_back(value);
  kernel_.instructions.push_back(std::move(instruction));
  return value;
}

Range Builder::range(Value value) const {
  const Facts& facts = kernel_[value].facts;
  return {static_cast<std::int64_t>(facts.low), static_cast<std::int64_t>(facts.high)};
}

std::optional<std::uint64_t> Builder::literal(Value value) const {
  if (kernel_[value].code != Code::constant) return std::nullopt;
  return kernel_[value].bits;
}

Value Builder::named(Value value, std::string name) {
  Instruction& instruction = kernel_.instructions[narrowed(value)];
  const bool is_trivial = instruction.code == Code::constant || instruction.code == Code::alias ||
                          instruction.code == Code::extract;
  if (instruction.name.empty() && !is_trivial) instruction.name = std::move(name);
  return value;
}

Value Builder::constant(Type type, std::uint64_t literal) {
  return add_value({.type = type, .bits = literal, .facts = facts_of_literal(type, literal)});
}

Value Builder::argument(Argument argument, Type type, std::string name) {
  auto& arguments = kernel_.arguments;
  const auto place = std::ranges::find(arguments, argument) - arguments.begin();
  if (place == std::ssize(arguments)) arguments.push_back(argument);
  return add_value({.code = Code::argument,
                    .type = type,
                    .bits = static_cast<std::uint64_t>(place),
                    .facts = facts_of_type(type),
                    .name = std::move(name)});
}

Value Builder::id(Code code, int axis, std::int64_t count) {
  if (count <= 1) return index(0);
  const Facts facts{0, count - 1, 0};
  const Type type = facts.within(facts_of_type(Type::i32)) ? Type::i32 : Type::i64;
  return convert(
      Type::i64,
      add_value(
          {.code = code, .type = type, .bits = static_cast<std::uint64_t>(axis), .facts = facts}));
}

Value Builder::is_between(Value index_value, Value begin, Value end) {
  const Value has_begun = apply(Op::less_equal, begin, index_value);
  return both(has_begun, apply(Op::less, index_value, end));
}

Value Builder::is_within(Value index_value, Range range) {
  const Value begin = index(range.low);
  return is_between(index_value, begin, index(range.high + 1));
}

Value Builder::assume(Value index_value, Range range) {
  const Facts facts = intersect(kernel_[index_value].facts, range);
  if (facts.low == facts.high) return index(static_cast<std::int64_t>(facts.low));
  const Value inner = narrowed(index_value);
  kernel_.instructions[inner].facts = kernel_.instructions[index_value].facts = facts;
  // A wide value that is now known to be small is worth narrowing.
  if (inner != index_value || !facts.within(facts_of_type(Type::i32))) return index_value;
  return compute(Op::convert, Type::i64, {compute(Op::convert, Type::i32, {index_value})});
}

Value Builder::refine(Value index_value, Range range) {
  const Facts facts = intersect(kernel_[index_value].facts, range);
  if (kernel_[index_value].facts.within(facts)) return index_value;
  if (facts.low == facts.high) return index(static_cast<std::int64_t>(facts.low));
  const Value inner = narrowed(index_value);
  return convert(
      Type::i64,
      add_here(
          {.code = Code::alias, .type = kernel_[inner].type, .operands = {inner}, .facts = facts}));
}

int Builder::add_memory(Memory memory) {
  kernel_.memories.push_back(std::move(memory));
  changed_at_.push_back(0);
  return static_cast<int>(kernel_.memories.size()) - 1;
}

Value Builder::load(int from, Value index_value, int lanes, bool aligned, Value guard) {
  Values operands;
  if (index_value != no_value) operands.push_back(narrowed(index_value));
  const Type type = memory(from).type;
  if (guard != no_value && literal(guard) == 0) return constant(type, 0);
  if (guard != no_value && !literal(guard)) operands.push_back(guard);
  const bool is_invariant = memory(from).is_invariant;
  return add_value({.code = Code::load,
                    .type = type,
                    .lanes = lanes,
                    .operands = std::move(operands),
                    .memory = from,
                    .aligned = aligned && lanes > 1,
                    .facts = facts_of_type(type)},
                   is_invariant, is_invariant ? 0 : std::max(changed_at_[from], all_changed_at_));
}

void Builder::store(int to, Value index_value, Value value, int lanes, bool aligned) {
  Values operands{value};
  if (index_value != no_value) operands.push_back(narrowed(index_value));
  memory(to).written = true;
  changed_at_[to] = ++clock_;
  add_here({.code = Code::store,
            .type = memory(to).type,
            .lanes = lanes,
            .operands = std::move(operands),
            .memory = to,
            .aligned = aligned && lanes > 1});
}

Value Builder::atomic(AtomicKind kind, int at, Value index_value, const Values& operands) {
  Values all{narrowed(index_value)};
  all.insert(all.end(), operands.begin(), operands.end());
  memory(at).written = true;
  changed_at_[at] = ++clock_;
  return add_here({.code = Code::atomic,
                   .type = memory(at).type,
                   .operands = std::move(all),
                   .bits = static_cast<std::uint64_t>(kind),
                   .memory = at,
                   .facts = facts_of_type(memory(at).type)});
}

int Builder::declare(std::string name, int lanes, Value initial) {
  const Type type = kernel_[initial].type;
  const int variable = add_memory({Space::variable, type, std::move(name), lanes});
  add_here({.code = Code::declare,
            .type = type,
            .lanes = lanes,
            .operands = {initial},
            .memory = variable});
  return variable;
}

int Builder::declare_in(int block, std::string name, Type type) {
  const Value zero = constant(type, 0);
  open_.push_back({block});
  const int variable = declare(std::move(name), 1, zero);
  open_.pop_back();
  return variable;
}

Value Builder::get(int variable) { return load(variable, no_value, memory(variable).lanes); }

void Builder::set(int variable, Value value) {
  store(variable, no_value, value, memory(variable).lanes);
}

Value Builder::text(Code code, Type type, KernelText text, Values operands) {
  for (const int pointed_at : text.memories) {
    if (pointed_at >= 0) memory(pointed_at).written = true;
  }
  kernel_.texts.push_back(std::move(text));
  all_changed_at_ = ++clock_;
  return add_here({.code = code,
                   .type = type,
                   .operands = std::move(operands),
                   .bits = kernel_.texts.size() - 1,
                   .facts = facts_of_type(type)});
}

void Builder::report(int record, Check check, Values operands) {
  for (Value& operand : operands) operand = narrowed(operand);
  memory(record).written = true;
  add_here({.code = Code::report,
            .operands = std::move(operands),
            .bits = kernel_.checks.size(),
            .memory = record});
  kernel_.checks.push_back(std::move(check));
}

void Builder::barrier(bool orders_global_memory) {
  all_changed_at_ = ++clock_;
  add_here({.code = Code::barrier, .bits = orders_global_memory ? 1U : 0U});
}

void Builder::jump(Jump jump) {
  add_here({.code = Code::jump, .bits = static_cast<std::uint64_t>(jump)});
}

int Builder::fill_block(bool is_loop, Callback<void()> body) {
  const auto block = static_cast<int>(kernel_.blocks.size());
  kernel_.blocks.emplace_back();
  depth_of_block_.push_back(static_cast<int>(open_.size()));
  open_.push_back({block, is_loop});
  if (is_loop) all_changed_at_ = ++clock_;
  body();
  open_.pop_back();
  depth_of_block_[block] = -1;
  return block;
}

void Builder::branch(Value condition, Callback<void()> body) {
  branch(condition, body, [] {});
}

void Builder::branch(Value condition, Callback<void()> body, Callback<void()> otherwise) {
  if (const auto known = literal(condition)) return *known != 0 ? body() : otherwise();
  const int taken = fill_block(false, body);
  const int not_taken = fill_block(false, otherwise);
  add_here({.code = Code::branch, .operands = {condition}, .body = taken, .otherwise = not_taken});
}

void Builder::loop(Value begin, Value end, Value step, std::string name, Callback<void(Value)> body,
                   std::optional<Range> known) {
  const Facts first = kernel_[begin].facts, last = kernel_[end].facts, by = kernel_[step].facts;
  const bool rises = by.high > 0 && first.low < last.high;
  const bool falls = by.low < 0 && first.high > last.low;
  if (!rises && !falls) return;
  const Facts up{first.low, last.high - 1}, down{last.low + 1, first.high};
  Facts facts{std::min((rises ? up : down).low, (falls ? down : up).low),
              std::max((rises ? up : down).high, (falls ? down : up).high),
              std::min(first.zero_bits, by.zero_bits)};
  const Facts stepped{facts.low + std::min<Wide>(by.low, 0),
                      facts.high + std::max<Wide>(by.high, 0)};
  if (first.low == first.high && by.low == by.high && by.low > 0)
    facts.high -= (facts.high - first.low) % by.low;
  if (known) facts = intersect(facts, *known);

  Values header{narrowed(begin), narrowed(end), narrowed(step)};
  const bool is_narrow =
      stepped.within(facts_of_type(Type::i32)) &&
      std::ranges::all_of(header, [&](Value each) { return kernel_[each].type == Type::i32; });
  if (!is_narrow) header = {begin, end, step};
  const auto run_body = [&] {
    header.insert(header.begin(), add_here({.code = Code::counter,
                                            .type = is_narrow ? Type::i32 : Type::i64,
                                            .facts = facts,
                                            .name = std::move(name)}));
    body(convert(Type::i64, header.front()));
  };
  const int block = fill_block(true, run_body);
  add_here({.code = Code::loop, .operands = std::move(header), .body = block});
}

void Builder::loop(Callback<void()> body) {
  const int block = fill_block(true, body);
  add_here({.code = Code::loop, .body = block});
}

}  // namespace heddle::detail
