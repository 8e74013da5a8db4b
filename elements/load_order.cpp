#include "elements/load_order.hpp"

#include <algorithm>
#include <unordered_map>

#include "elements/fail.hpp"
#include "elements/subscripts.hpp"

namespace heddle::detail {
namespace {

using FirstUse = std::unordered_map<const Node*, std::size_t>;

[[noreturn]] void refuse_outer_subscript(const Node& read, Where where) {
  fail(where,
       "this for_each uses an element of {} that was taken outside it: write the subscript inside, "
       "or assign the element to a Scalar first",
       describe_memory(read));
}

void number_uses(const Actions& actions, FirstUse& first_use) {
  for (const Action& action : actions) {
    if (action.node && !is_load(action)) {
      visit_operands_first(
          *action.node, [&](const Node& node) { return first_use.contains(&node); },
          [&](const Node& node) {
            if (is_subscripted_read(node)) refuse_outer_subscript(node, action.where);
            first_use.emplace(&node, first_use.size());
          });
    }
    number_uses(action.body, first_use);
    number_uses(action.otherwise, first_use);
  }
}

void sort_loads(Actions& actions, const FirstUse& first_use) {
  std::erase_if(actions, [&](const Action& action) {
    return is_load(action) && !first_use.contains(action.node.get());
  });
  for (auto run = actions.begin(); run != actions.end();) {
    const auto end = std::find_if_not(run, actions.end(), is_load);
    std::sort(run, end, [&](const Action& a, const Action& b) {
      return first_use.at(a.node.get()) < first_use.at(b.node.get());
    });
    run = std::find_if(end, actions.end(), is_load);
  }
  for (Action& action : actions) {
    sort_loads(action.body, first_use);
    sort_loads(action.otherwise, first_use);
  }
}

}  // namespace

void order_loads(Actions& body) {
  FirstUse first_use;
  number_uses(body, first_use);
  sort_loads(body, first_use);
}

}  // namespace heddle::detail
