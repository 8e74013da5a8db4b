#include "replay/whole_fields.hpp"

#include "runtime/storage.hpp"

namespace acl::detail {
namespace {

struct NeedsWorkItems {};

class FieldReplay final : public Replay {
 public:
  FieldReplay(const Setting& setting, std::int64_t size) : Replay(setting), size_(size) {}

  /// Every read sees the arrays as they were before the kernel, but for the item's own stores.
  std::vector<core::Assignment> assignments() const {
    std::vector<core::Assignment> all;
    for (const Store& each : stores_)
      all.push_back({each.part.storage->part(each.part.offset, size_), each.value.node});
    return all;
  }

  bool has_shape() const { return has_shape_; }

 private:
  struct Part {
    const Storage* storage;
    std::int64_t offset;
    bool operator==(const Part&) const = default;
  };
  struct Store {
    Part part;
    Value value;
  };

  Part part_at(const Place& place) const {
    const auto& affine = place.subscript.affine;
    if (place.memory.kind != Kind::array || !affine || !affine->differs_by_constant({.items = 1}) ||
        (place.is_direct && *place.memory.extent.size < size_)) {
      throw NeedsWorkItems();
    }
    const Part part{place.memory.storage.get(), place.memory.offset + affine->constant};
    if (part.offset < 0 || part.offset + size_ > part.storage->size) throw NeedsWorkItems();
    for (const Store& earlier : stores_) {
      // Two arrays that Heddle's side knows may be one.
      const Storage* other = earlier.part.storage;
      if (other != part.storage && other->is_shared && part.storage->is_shared)
        throw NeedsWorkItems();
    }
    return part;
  }

  core::NodeRef item() override {
    for (const Formula* memory : setting().survey.memories()) {
      if (memory->kind != Kind::array || memory->storage->size < size_) continue;
      return core::make_coordinate(memory->storage->part(0, size_), 0);
    }
    throw NeedsWorkItems();
  }

  Value load(const Place& place) override {
    const core::Type type = core_type(place.memory.type);
    if (!place.memory.is_array()) {
      if (const auto found = variables_.find(&place.memory); found != variables_.end())
        return found->second;
      if (place.memory.kind == Kind::variable) return variable(place.memory);
      return {core::make_constant(type, {}), type};
    }
    const Part part = part_at(place);
    if (const auto own = std::ranges::find(stores_, part, &Store::part); own != stores_.end())
      return own->value;
    has_shape_ = true;
    return {core::make_read(part.storage->part(part.offset, size_)), type};
  }

  void store(const Place& place, const Value& value) override {
    if (!place.memory.is_array()) {
      variables_.insert_or_assign(&place.memory, value);
      return;
    }
    const Part part = part_at(place);
    std::erase_if(stores_, [&](const Store& earlier) { return earlier.part == part; });
    stores_.push_back({part, value});
  }

  bool needs_guard(const Formula& operand, const Context* context) const override {
    return operand.has_effect || (context != nullptr && context->has_effect);
  }

  Value atomic(std::string_view /*name*/, const Place& /*place*/, const Value& /*value*/) override {
    throw NeedsWorkItems();
  }

  Value control(const Formula& formula, const Context* /*context*/,
                const Value* /*first*/) override {
    if (formula.kind != Kind::barrier) throw NeedsWorkItems();
    return {};  // without groups there is nobody to wait for
  }

  std::int64_t size_;
  std::vector<Store> stores_;
  std::unordered_map<const Formula*, Value> variables_;
  bool has_shape_ = false;
};

}  // namespace

bool record_whole_fields(const Setting& setting, const Job& job) try {
  if (setting.survey.has(Kind::text)) return false;
  FieldReplay replay(setting, job.size);
  for (const Element& statement : job.statements) replay.value_of(formula_of(statement));
  core::assign(replay.assignments(), {});
  return true;
} catch (const NeedsWorkItems&) {
  return false;
}

bool record_reduction(const Setting& setting, const Formula& operand, std::int64_t size,
                      core::ReductionKind kind, const Storage& result) try {
  FieldReplay replay(setting, size);
  const Value value = converted(replay.value_of(operand), core_type(result.type));
  if (!replay.assignments().empty() || !replay.has_shape()) return false;
  const core::Assignment reduction{result.view, value.node, kind};
  core::assign({&reduction, 1}, {});
  return true;
} catch (const NeedsWorkItems&) {
  return false;
}

}  // namespace acl::detail
