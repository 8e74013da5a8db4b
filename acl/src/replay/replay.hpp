// Turns formulas into Heddle's nodes, reading memory anew after each effect.
#pragma once

#include <heddle/runtime/device.hpp>

#include "replay/arguments.hpp"
#include "replay/arithmetic.hpp"
#include "replay/survey.hpp"

namespace acl::detail {

/// Statements that run for each of `size` indices.
struct Job {
  std::vector<Element> statements;
  std::int64_t size = 0;
};

/// What the replays of one launch share.
struct Setting {
  heddle::Device device;
  Survey& survey;
  Arguments& arguments;
};

/// A subclass says how memory is reached, and how control flows.
class Replay {
 public:
  virtual ~Replay() = default;

  /// What an excerpt has put in place of the index. Null stands for the work-item's own.
  struct Context {
    const Formula* filter;
    const Context* outer;
    bool has_effect;
  };

  Value value_of(const Formula& root, const Context* context = nullptr);

 protected:
  using Use = std::pair<const Formula*, const Context*>;
  /// An array's element, or a variable.
  struct Place {
    const Formula& memory;
    Value subscript = {};
    /// The subscript is the work-item's own index.
    bool is_direct = false;
  };

  explicit Replay(const Setting& setting) : setting_(setting) {}

  virtual core::NodeRef item() = 0;
  virtual Value load(const Place& place) = 0;
  virtual void store(const Place& place, const Value& value) = 0;
  virtual Value atomic(std::string_view name, const Place& place, const Value& value) = 0;
  /// Whether an operand that C would skip must not be evaluated.
  virtual bool needs_guard(const Formula& operand, const Context* context) const = 0;
  /// A guarded `&&`, `||` or `?:`, whose first operand is known; or, without one, the kinds of
  /// formula that only a work-item can run.
  virtual Value control(const Formula& formula, const Context* context, const Value* first) = 0;

  Value index(const Context* context) { return value_of(index_, context); }
  Value variable(const Formula& formula) const;
  const Context* context_under(const Use& excerpt);
  /// Double, if the device has it.
  core::Type real_type() const;
  /// Forgets every value, since memory may have changed.
  void forget();
  /// A pass may see what any statement of the pass before has done.
  void enter_loop(const Formula& loop);
  /// Values that `body` makes are not used after it.
  void in_block(core::Callback<void()> body);
  const Setting& setting() const { return setting_; }

 private:
  struct Frame {
    Use use;
    std::vector<Value> operands = {};
  };

  const Value* known(const Use& use) const;
  std::optional<Use> next_operand(const Frame& frame);
  Value literal(const Formula& constant) const;
  Value finish(const Frame& frame);
  Value update(const Frame& frame);
  bool is_guarded(const Use& use) const;
  Use target_of(const Use& update);

  const Setting& setting_;
  const Formula index_{Kind::index, TYPE_UINT};
  /// One map for each open block.
  std::vector<std::map<Use, Value>> values_{1};
  std::unordered_set<const Formula*> assigned_;
  std::map<Use, Context> contexts_;
  std::map<std::pair<core::Type, Affine>, const Context*> affine_contexts_;
};

}  // namespace acl::detail
