// The checks of a kernel written for one work-item.
#pragma once

#include "elements/statement.hpp"
#include "generator/graph/faults.hpp"
#include "generator/lower/checks/known_ranges.hpp"
#include "generator/lower/checks/race_watch.hpp"
#include "generator/lower/checks/reporter.hpp"

namespace heddle::detail {

class ItemChecks {
 public:
  using NodeValues = std::unordered_map<const Node*, Value>;
  using ValueOfNode = Callback<Value(const Node&)>;

  /// `values` are those that the lowering has given to nodes. The checks add some of their own.
  ItemChecks(Builder& builder, KernelOperands& operands, ItemMemory& memory, NodeValues& values,
             const ItemLaunch& launch, const ItemKernel& kernel, const Shadows& shadows,
             const Context& context, int width);

  /// What is checked or learnt while one lasts holds only in its block.
  class Scope {
   public:
    explicit Scope(ItemChecks& checks)
        : checks_(checks),
          known_(checks.known_.size()),
          cleared_(checks.cleared_in_order_.size()),
          reported_(checks.reported_in_order_.size()) {}
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    ItemChecks& checks_;
    std::size_t known_, cleared_, reported_;
  };
  void learn(Value condition, bool holds) { known_.learn(condition, holds); }

  /// `emit` makes the loop. Its stray reads are kept in variables and reported after it, since a
  /// GPU pays for every branch in its body.
  void around_loop(const Action& loop, Callback<void()> emit);

  /// Looks ahead from the loads that the actions start with. One that their statement is sure to
  /// use is checked where it stands, which lets the driver's compiler test its subscripts only
  /// once.
  void expect(std::span<const Action> actions);
  /// Reports each fault that the value depends on.
  void check_use(const Node& value, Value mask, Where where, ValueOfNode value_of);
  /// Evaluates a pinned node in the lanes whose subscripts are in range; in the others the result
  /// is 0. A stray write is reported here, and a stray read where its value is used.
  Value evaluate(const Node& node, const Values& operands, Value mask, Where where,
                 ValueOfNode value_of);

 private:
  /// The subscripts of a load's last failure, which are 0 until it has one.
  struct KeptStray {
    const Node* load = nullptr;
    std::vector<int> variables;
  };

  void report_stray(const Node& load, Value fails, const Values& subscripts);
  Value is_in_range(const Node& node, const Values& operands);
  Value load(const Node& node, const Values& operands, Value mask, Value fits, Where where,
             ValueOfNode value_of);
  Value act(const Node& node, const Values& operands, Value mask, Where where);
  void check_nan(const Node& node, const Values& operands, Value before, Value mask, Where where);
  /// False if it never holds here, or has been reported on the way.
  bool is_news(Value fails);

  Builder& b_;
  ItemMemory& memory_;
  NodeValues& values_;
  std::span<const Value> item_;
  const Context& context_;
  int width_;
  Reporter reporter_;
  RaceWatch races_;
  Faults faults_;
  KnownRanges known_;
  std::unordered_set<const Node*> expected_, cleared_;
  std::vector<const Node*> cleared_in_order_;
  std::unordered_set<Value> reported_;
  Values reported_in_order_;
  std::unordered_map<const Node*, Where> load_lines_;
  bool faults_end_loop_ = false;  // since a search that reads zeros might go on for ever
  int block_around_loops_ = -1;   // while strays are kept
  std::vector<KeptStray> kept_;
};

}  // namespace heddle::detail
