#include "elements/loose_elements.hpp"

#include <algorithm>
#include <forward_list>
#include <ranges>

#include "elements/fail.hpp"
#include "elements/node_walk.hpp"

namespace heddle::detail {
namespace {

/// Beyond the first, the oldest element lets go in any case; beyond the second, its object goes.
constexpr std::size_t max_holding_elements = 1024, max_loose_elements = 65536;

struct LooseElement {
  std::shared_ptr<void> object;
  std::forward_list<Place> places = {};  // one for each member

  bool is_spent() const {
    return std::ranges::any_of(places, &Place::is_read) &&
           std::ranges::none_of(places, [](const Place& place) { return is_shared(*place.load); });
  }
  void let_go() {
    for (Place& place : places) place.load = {};
  }
};

/// A static's destructor may run after that of the thread's elements.
thread_local bool has_holding_elements = false;

struct LooseElements {
  LooseElements() = default;
  LooseElements(const LooseElements&) = delete;
  LooseElements& operator=(const LooseElements&) = delete;
  ~LooseElements() { has_holding_elements = false; }

  std::deque<LooseElement> all;
  std::deque<LooseElement*> holding;
};

LooseElements& loose_elements() {
  thread_local LooseElements elements;
  return elements;
}

}  // namespace

void keep_loose_element(std::shared_ptr<void> object) {
  release_spent_elements();
  auto& [all, holding] = loose_elements();
  holding.push_back(&all.emplace_back(LooseElement{std::move(object)}));
  has_holding_elements = true;
  const bool is_full = all.size() > max_loose_elements;
  if (holding.size() > max_holding_elements || (is_full && holding.front() == &all.front())) {
    holding.front()->let_go();
    holding.pop_front();
  }
  if (is_full) all.pop_front();
}

Place* make_loose_place(const NodeRef& load) {
  auto& husk = const_cast<Node&>(*load);  // nothing else has seen it yet
  auto node = new_node(Op::load, husk.type, husk.bits);
  node->payload = std::exchange(husk.payload, {});
  for (NodeRef& operand : husk.operands) add_operand(*node, std::move(operand));
  husk.operands.clear();
  husk.shaped = nullptr;
  return &loose_elements().all.back().places.emplace_front(
      Place{.load = share(std::move(node)), .is_loose = true});
}

NodeRef read_loose_place(Place& place) {
  if (!place.load) {
    fail(
        "outside a for_each, a reference to a[i] serves one statement: keep the value as an Expr, "
        "or with plain auto");
  }
  place.is_read = true;
  return place.load;
}

void release_spent_elements() {
  if (!has_holding_elements) return;
  auto& holding = loose_elements().holding;
  // The later ones may hold the earlier.
  for (auto& element : std::views::reverse(holding)) {
    if (element->is_spent()) std::exchange(element, nullptr)->let_go();
  }
  std::erase(holding, nullptr);
  has_holding_elements = !holding.empty();
}

}  // namespace heddle::detail
