#include "replay/work_items.hpp"

#include <heddle/elements/escape.hpp>
#include <heddle/elements/kernel_arrays.hpp>
#include <heddle/runtime/for_each.hpp>

#include "replay/item_memory.hpp"
#include "runtime/storage.hpp"
#include "text/parser.hpp"

namespace acl::detail {
namespace {

using core::NodeRef;
using core::Type;

Value long_constant(std::int64_t value) { return constant_value(Type::i64, core::Number(value)); }
NodeRef truth(const Value& value) { return converted(value, Type::boolean).node; }

/// The length of the word, the quoted literal or the single character at the start of `text`.
std::size_t token_length(std::string_view text) {
  std::size_t length = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (length < text.size() && text[length] != text[0]) length += text[length] == '\\' ? 2 : 1;
    return std::min(length + 1, text.size());
  }
  while (is_name_character(text[0]) && length < text.size() && is_name_character(text[length]))
    ++length;
  return length;
}

class ItemReplay final : public Replay {
 public:
  ItemReplay(const Setting& setting, const Survey& used, const WorkItem& self,
             const std::vector<Snapshot>& snapshots, Accesses& accesses)
      : Replay(setting),
        used_(used),
        self_(self),
        memory_(setting, used, self, snapshots, accesses) {}

  /// Evaluates a formula whose value is not wanted.
  void perform(const Formula& f, const Context* context) {
    if (f.kind == Kind::text) return text(f, context);
    if (f.kind == Kind::excerpt) return perform(f.operand(0), context_under({&f, context}));
    if (f.kind != Kind::sequence) return static_cast<void>(value_of(f, context));
    for (const Element& each : f.operands) perform(formula_of(each), context);
  }

 private:
  struct Loop {
    const Formula* increase;
    const Context* context;
  };

  bool is_certain() const { return depth_ == 0 && !may_have_left_; }

  NodeRef item() override { return self_.item; }

  Value load(const Place& place) override {
    if (!place.memory.is_array()) return memory_.variable(place.memory).get();
    // A condition has no say in the size, so it is checked only here.
    if (place.is_direct && is_certain() && *place.memory.extent.size < self_.items) {
      fail("a kernel of size {} reads {}, of size {}", self_.items, place.memory.text,
           *place.memory.extent.size);
    }
    return memory_.load(place.memory, place.subscript);
  }

  void store(const Place& place, const Value& value) override {
    if (!place.memory.is_array()) return memory_.variable(place.memory).set(value);
    memory_.store(place.memory, place.subscript, value, is_certain());
  }

  Value atomic(std::string_view name, const Place& place, const Value& value) override {
    return memory_.atomic(name, place.memory, place.subscript, value, is_certain());
  }

  bool needs_guard(const Formula& operand, const Context* context) const override {
    if (operand.has_effect || (context != nullptr && context->has_effect)) return true;
    return operand.reads_array && (operand.has_excerpt || context != nullptr);
  }

  void conditionally(core::Callback<void()> body) {
    ++depth_;
    in_block(body);
    --depth_;
  }

  void branch(const Value& condition, core::Callback<void()> if_true,
              core::Callback<void()> if_false) {
    const std::uint64_t taken =
        core::record_if(truth(condition), [&] { conditionally(if_true); }, {});
    core::record_else(taken, [&] { conditionally(if_false); }, {});
  }

  Value control(const Formula& f, const Context* context, const Value* first) override {
    switch (f.kind) {
      case Kind::infix: return short_circuit(f, context, *first);
      case Kind::choice: return choice(f, context, *first);
      case Kind::group_id:
        if (!self_.group) fail("GroupID belongs in a kernel whose configuration is local");
        return converted({self_.group, Type::i64, Affine{.groups = 1}}, Type::u32);
      case Kind::launch_query: return converted(launch_query(f.text), Type::u64);
      case Kind::branch:
        branch(
            value_of(f.operand(0), context), [&] { perform(f.operand(1), context); },
            [&] { perform(f.operand(2), context); });
        break;
      case Kind::loop: loop(f, context); break;
      case Kind::group_copy: group_copy(f, context); break;
      case Kind::barrier: barrier(); break;
      case Kind::jump: jump(f.text); break;
      default: fail("a reduction cannot stand inside another statement");
    }
    return {};
  }

  /// Where a kernel asks for no groups, OpenCL may choose their size. It is 1 here.
  Value launch_query(std::string_view call) const {
    Value item = apply_infix("+", {self_.item, Type::i64}, long_constant(self_.items_before));
    Value group = self_.group ? Value{self_.group, Type::i64} : item;
    Value local = self_.group ? item : long_constant(0);
    const std::int64_t size = self_.group ? self_.items : 1;
    const std::int64_t groups = self_.group ? self_.groups : self_.launch_items;
    if (call == "get_group_id(0)") return group;
    if (call == "get_local_id(0)") return local;
    if (call == "get_local_size(0)") return long_constant(size);
    if (call == "get_num_groups(0)") return long_constant(groups);
    if (call == "get_global_size(0)") return long_constant(groups * size);
    if (!self_.group) return item;
    return apply_infix("+", apply_infix("*", group, long_constant(size)), local);
  }

  Value short_circuit(const Formula& f, const Context* context, const Value& left) {
    const Temporary result(Type::boolean);
    result.set(left);
    branch(
        f.text == "&&" ? left : apply_prefix("!", left),
        [&] { result.set(value_of(f.operand(1), context)); }, [] {});
    return result.get();
  }

  /// The result's type is known only after both sides, so there is a variable for each type.
  Value choice(const Formula& f, const Context* context, const Value& condition) {
    std::map<Type, Temporary> results;
    for (const Type type : {Type::i32, Type::u32, Type::i64, Type::u64, Type::f32, real_type()}) {
      results.emplace(type, type);
    }
    const Temporary* sides[2] = {};
    const auto side = [&](std::size_t i) {
      const Value value = value_of(f.operand(i + 1), context);
      sides[i] = &results.at(common_type(value.type, Type::i32));
      sides[i]->set(value);
    };
    branch(
        condition, [&] { side(0); }, [&] { side(1); });
    const Value if_true = sides[0]->get();
    return choose(condition, if_true, sides[1]->get());
  }

  void loop(const Formula& f, const Context* context) {
    perform(f.operand(0), context);
    enter_loop(f);
    loops_.push_back({&f.operand(2), context});
    const auto goes_on = [&] {
      return heddle::Expr<bool>(core::Inside{}, truth(value_of(f.operand(1), context)));
    };
    const auto pass = [&] {
      perform(f.operand(3), context);
      perform(f.operand(2), context);
    };
    conditionally([&] { core::record_while(goes_on, pass, {}); });
    loops_.pop_back();
  }

  void barrier() {
    if (self_.group) core::record_barrier({});
    forget();
  }

  void group_copy(const Formula& f, const Context* context) {
    const auto number = [&](std::size_t i) {
      return converted(value_of(f.operand(i), context), Type::i64);
    };
    const Value from = number(2), to = number(3), length = number(4);
    const auto copy_one = [&](const heddle::Index& counter) {
      const Value i{core::node_of(counter), Type::i64};
      const Value value = memory_.load(f.operand(0), apply_infix("+", from, i));
      memory_.store(f.operand(1), apply_infix("+", to, i), value, false);
    };
    barrier();
    core::record_for(self_.item, length.node, long_constant(self_.items).node, copy_one, {});
    barrier();
  }

  void jump(std::string_view word) {
    if (word == "return") {
      may_have_left_ = true;
      return core::record_jump(core::Jump::return_item, {});
    }
    if (loops_.empty()) fail("{} belongs in a forLoop", word);
    if (word == "continue") perform(*loops_.back().increase, loops_.back().context);
    core::record_jump(word == "break" ? core::Jump::break_loop : core::Jump::continue_loop, {});
  }

  /// What a word in a user's text stands for, if it is one of ACL's names.
  std::optional<core::RawOperand> operand_called(std::string_view word, const Context* context) {
    core::RawOperand operand(word, 0);
    const auto memory = std::ranges::find(used_.memories(), word, &Formula::text);
    if (word == INDEX) {
      operand.value = index(context).node;
    } else if (word == "groupID" && self_.group) {
      operand.value = core::make_convert(Type::u32, self_.group);
    } else if (memory == used_.memories().end()) {
      return std::nullopt;
    } else if ((*memory)->kind == Kind::array) {
      operand.value = {};
      operand.field = memory_.lend(**memory);
    } else if ((*memory)->is_array()) {
      fail("text cannot name {}, which is a local or private array: use parse()", word);
    } else {
      operand.value = value_of(**memory).node;
    }
    return operand;
  }

  void text(const Formula& f, const Context* context) {
    std::string source;
    std::vector<core::RawOperand> operands;
    for (std::string_view rest = f.text; !rest.empty();) {
      const std::string_view word = rest.substr(0, token_length(rest));
      rest.remove_prefix(word.size());
      if (word == "return") may_have_left_ = true;
      const auto operand = operand_called(word, context);
      if (operand && std::ranges::count(operands, word, &core::RawOperand::name) == 0)
        operands.push_back(*operand);
      // The plus makes an assignment to a value an error, where it would otherwise be lost.
      source +=
          !operand ? std::string(word) : fmt::format("({}{{{}}})", operand->value ? "+" : "", word);
    }
    core::record_raw(nullptr, source + ";", operands, {});
    forget();
  }

  const Survey& used_;
  const WorkItem& self_;
  ItemMemory memory_;
  std::vector<Loop> loops_;
  int depth_ = 0;
  bool may_have_left_ = false;
};

class ItemKernel {
 public:
  ItemKernel(const Setting& setting, std::span<const Job> jobs, std::optional<std::int64_t> groups,
             std::span<const std::string> extensions)
      : setting_(setting),
        jobs_(jobs),
        groups_(groups),
        extensions_(extensions),
        snapshots_(jobs.size()) {}

  /// Aliasing shows only once the statements have been replayed, and then they are replayed again.
  void record() try { submit(); } catch (const Aliasing&) {
    int ordinal = 0;
    for (auto& of_job : snapshots_) {
      for (Snapshot& snapshot : of_job) {
        snapshot.view = spare_like(*snapshot.hazard.storage, ordinal++);
        core::assign(snapshot.view, core::make_read(snapshot.hazard.storage->view));
      }
    }
    is_settled_ = true;
    submit();
  }

 private:
  struct Aliasing {};

  std::int64_t items_before(std::size_t job) const {
    std::int64_t items = 0;
    for (const Job& earlier : jobs_.first(job)) items += earlier.size;
    return items;
  }

  void submit() {
    const core::Counts items(items_before(jobs_.size()));
    const auto body = [&](std::span<const NodeRef> ids) {
      run(ids.back(), groups_ ? ids.front() : NodeRef());
    };
    if (groups_) return core::submit_items(*groups_, &items, 2, body, {});
    core::submit_items(items, nullptr, 1, body, {});
  }

  void run(const NodeRef& item, const NodeRef& group) {
    for (const std::string& name : extensions_) {
      core::record_raw(nullptr, fmt::format("#pragma OPENCL EXTENSION {} : enable", name), {}, {});
    }
    std::vector<std::vector<Snapshot>> needed(jobs_.size());
    for (std::size_t j = 0; j < jobs_.size(); ++j) {
      const Value own = apply_infix("-", {item, Type::i64}, long_constant(items_before(j)));
      const Value is_in_job = apply_infix("&&", apply_infix(">=", own, long_constant(0)),
                                          apply_infix("<", own, long_constant(jobs_[j].size)));
      const auto run_job = [&] { needed[j] = replay(j, own.node, group); };
      if (jobs_.size() == 1) {
        run_job();
      } else {
        core::record_if(is_in_job.node, run_job, {});
      }
    }
    if (is_settled_ || groups_ || std::ranges::all_of(needed, &std::vector<Snapshot>::empty))
      return;
    snapshots_ = std::move(needed);
    throw Aliasing();
  }

  std::vector<Snapshot> replay(std::size_t j, const NodeRef& item, const NodeRef& group) {
    const Job& job = jobs_[j];
    Survey used;
    for (const Element& statement : job.statements) used.add(statement);
    Accesses accesses;
    const WorkItem self{
        item, job.size, group, groups_.value_or(1), items_before(j), items_before(jobs_.size())};
    ItemReplay replay(setting_, used, self, snapshots_[j], accesses);
    for (const Element& statement : job.statements) replay.perform(formula_of(statement), nullptr);
    std::vector<Snapshot> needed;
    for (const Accesses::Hazard& hazard : accesses.hazards(job.size))
      needed.push_back({hazard, {}});
    return needed;
  }

  const Setting& setting_;
  std::span<const Job> jobs_;
  std::optional<std::int64_t> groups_;
  std::span<const std::string> extensions_;
  std::vector<std::vector<Snapshot>> snapshots_;
  bool is_settled_ = false;
};

}  // namespace

void record_work_items(const Setting& setting, std::span<const Job> jobs,
                       std::optional<std::int64_t> groups,
                       std::span<const std::string> extensions) {
  ItemKernel(setting, jobs, groups, extensions).record();
}

}  // namespace acl::detail
