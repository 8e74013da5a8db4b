#include "replay/replay.hpp"

#include <utility>

#include "replay/functions.hpp"

namespace acl::detail {

using core::Type;

Value Replay::value_of(const Formula& root, const Context* context) {
  if (const Value* value = known({&root, context})) return *value;
  std::vector<Frame> frames{{{&root, context}}};
  while (true) {
    if (const auto use = next_operand(frames.back())) {
      if (const Value* value = known(*use)) {
        frames.back().operands.push_back(*value);
      } else {
        frames.push_back({*use});
      }
      continue;
    }
    Value value = finish(frames.back());
    const auto [formula, under] = frames.back().use;
    if (!formula->has_effect && (under == nullptr || !under->has_effect)) {
      values_.back().emplace(frames.back().use, value);
    }
    frames.pop_back();
    if (frames.empty()) return value;
    frames.back().operands.push_back(std::move(value));
  }
}

const Value* Replay::known(const Use& use) const {
  for (const auto& block : values_) {
    if (const auto found = block.find(use); found != block.end()) return &found->second;
  }
  return nullptr;
}

void Replay::forget() {
  for (auto& block : values_) block.clear();
}

void Replay::enter_loop(const Formula& loop) {
  Survey inside;
  for (const Element& part : loop.operands) inside.add(part);
  for (const Formula* memory : inside.memories()) {
    if (inside.is_written(*memory)) assigned_.insert(memory);
  }
  forget();
}

void Replay::in_block(core::Callback<void()> body) {
  values_.emplace_back();
  body();
  values_.pop_back();
}

bool Replay::is_guarded(const Use& use) const {
  const auto& [f, context] = use;
  if (f->kind == Kind::choice)
    return needs_guard(f->operand(1), context) || needs_guard(f->operand(2), context);
  return f->kind == Kind::infix && (f->text == "&&" || f->text == "||") &&
         needs_guard(f->operand(1), context);
}

/// Excerpts that come to the same index share a context, and so the values under it: a stencil of a
/// stencil would otherwise grow exponentially.
const Replay::Context* Replay::context_under(const Use& excerpt) {
  const Formula& filter = excerpt.first->operand(1);
  const Context* outer = excerpt.second;
  const bool has_effect = filter.has_effect || (outer != nullptr && outer->has_effect);
  const Context* context =
      &contexts_.try_emplace({&filter, outer}, Context{&filter, outer, has_effect}).first->second;
  if (has_effect || filter.has_excerpt || filter.reads_array) return context;
  const Value value = value_of(filter, outer);
  if (!value.affine) return context;
  return affine_contexts_.try_emplace({value.type, *value.affine}, context).first->second;
}

Replay::Use Replay::target_of(const Use& update) {
  Use target{&update.first->operand(0), update.second};
  while (target.first->kind == Kind::excerpt)
    target = {&target.first->operand(0), context_under(target)};
  return target;
}

std::optional<Replay::Use> Replay::next_operand(const Frame& frame) {
  const auto [f, context] = frame.use;
  const std::size_t next = frame.operands.size();
  const auto only = [&](auto use) { return next == 0 ? std::optional<Use>(use()) : std::nullopt; };
  switch (f->kind) {
    case Kind::index:
    case Kind::lane_index:
      if (context == nullptr) return std::nullopt;
      return only([&] { return Use{frame.use.second->filter, frame.use.second->outer}; });
    case Kind::array:
    case Kind::local_array:
    case Kind::private_array: return only([&] { return Use{&index_, frame.use.second}; });
    case Kind::excerpt:
      return only([&] { return Use{&frame.use.first->operand(0), context_under(frame.use)}; });
    case Kind::parsed:
    case Kind::text:
      return only([&] {
        return Use{&setting_.survey.expansion(*frame.use.first), frame.use.second};
      });
    case Kind::assignment:
    case Kind::atomic: {
      if (next == 0) return Use{&f->operand(1), context};
      const Use target = target_of(frame.use);
      if (next == 1 && target.first->is_array()) return Use{&index_, target.second};
      return std::nullopt;
    }
    case Kind::prefix:
    case Kind::infix:
    case Kind::call:
    case Kind::convert:
    case Kind::choice:
    case Kind::sequence:
      if (next == (is_guarded(frame.use) ? 1 : f->operands.size())) return std::nullopt;
      return Use{&f->operand(next), context};
    default: return std::nullopt;
  }
}

Type Replay::real_type() const { return setting_.device.info().has_double ? Type::f64 : Type::f32; }

Value Replay::literal(const Formula& constant) const {
  const core::Number number = number_at(constant.type, constant.values.get());
  // As in OpenCL C, a device without doubles takes such a literal for a float.
  if (constant.type == TYPE_DOUBLE) return constant_value(real_type(), number);
  if (constant.type != TYPE_UINT) return constant_value(core_type(constant.type), number);
  // ASL prints it without a suffix, so it is signed, and leaves the other operand's sign alone.
  return constant_value(std::in_range<std::int32_t>(number.bits) ? Type::i32 : Type::i64, number);
}

Value Replay::variable(const Formula& formula) const {
  Value value{setting_.arguments.node(setting_.arguments.number_of(formula)),
              core_type(formula.type)};
  if ((formula.type == TYPE_INT || formula.type == TYPE_UINT) &&
      !setting_.survey.is_written(formula)) {
    value.affine = Affine{.variables = {{setting_.arguments.number_of(formula), 1}}};
  }
  return value;
}

Value Replay::finish(const Frame& frame) {
  const auto [f, context] = frame.use;
  const std::vector<Value>& operands = frame.operands;
  if (is_guarded(frame.use)) return control(*f, context, operands.data());
  switch (f->kind) {
    case Kind::constant: return literal(*f);
    case Kind::variable: return setting_.survey.is_written(*f) ? load({*f}) : variable(*f);
    case Kind::private_variable: {
      Value value = load({*f});
      value.is_unset = !assigned_.contains(f);
      return value;
    }
    case Kind::array:
    case Kind::local_array:
    case Kind::private_array: return load({*f, operands[0], context == nullptr});
    case Kind::index:
    case Kind::lane_index:
      if (context != nullptr) return operands[0];
      return {core::make_convert(Type::u32, item()), Type::u32, Affine{.items = 1}};
    case Kind::prefix: return apply_prefix(f->text, operands[0]);
    case Kind::infix: return apply_infix(f->text, operands[0], operands[1]);
    case Kind::call: return apply_call(f->text, operands, real_type());
    case Kind::convert: return converted(operands[0], core_type(f->type));
    case Kind::choice: return choose(operands[0], operands[1], operands[2]);
    case Kind::assignment:
    case Kind::atomic: return update(frame);
    case Kind::excerpt:
    case Kind::parsed:
    case Kind::text:
    case Kind::sequence: return operands.back();
    default: return control(*f, context, nullptr);
  }
}

Value Replay::update(const Frame& frame) {
  const Formula& f = *frame.use.first;
  const auto [memory, context] = target_of(frame.use);
  const Place place{*memory, memory->is_array() ? frame.operands[1] : Value{}, context == nullptr};
  Value value = frame.operands[0];
  if (f.kind == Kind::atomic) {
    value = atomic(f.text, place, converted(value, core_type(memory->type)));
  } else {
    if (f.text != "=") value = apply_infix(f.text.substr(0, f.text.size() - 1), load(place), value);
    value = converted(value, core_type(memory->type));
    value.affine.reset();  // an affine value is one that no statement can change
    value.is_unset = false;
    assigned_.insert(memory);
    store(place, value);
  }
  forget();
  return value;
}

}  // namespace acl::detail
