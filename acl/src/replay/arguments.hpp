#pragma once

#include <heddle/elements/node_ref.hpp>

#include "replay/survey.hpp"

namespace acl::detail {

/// The host variables of a launch, as arguments of its kernels.
class Arguments {
 public:
  explicit Arguments(const Survey& survey) {
    for (const Formula* memory : survey.memories()) {
      if (memory->kind != Kind::variable) continue;
      numbers_.emplace(memory, static_cast<int>(all_.size()));
      all_.push_back({memory, core::make_argument(core_type(memory->type))});
    }
  }

  int number_of(const Formula& variable) const { return numbers_.at(&variable); }
  const core::NodeRef& node(int number) const { return all_[number].node; }

  /// Takes the values that the variables have now.
  void refresh() const {
    for (const auto& [variable, node] : all_) {
      core::set_argument(node, number_at(variable->type, variable->values.get()));
    }
  }

 private:
  struct Argument {
    const Formula* variable;
    core::NodeRef node;
  };
  std::vector<Argument> all_;
  std::unordered_map<const Formula*, int> numbers_;
};

}  // namespace acl::detail
