#include "elements/statement.hpp"

#include <algorithm>
#include <numeric>

#include "elements/fail.hpp"

namespace heddle::detail {

Where line_of_first(std::span<const Action> actions, Where otherwise) {
  const auto user = std::ranges::find_if_not(actions, is_load);
  return user == actions.end() || !is_users_line(user->where) ? otherwise : user->where;
}

const void* memory_of(const Node& access) {
  if (!is_pinned(access.op)) return nullptr;
  if (const ViewRef* view = access.view()) return (*view)->grid.get();
  return access.scratch();
}

std::string describe_memory(const Node& access) {
  if (const ViewRef* view = access.view()) return describe(**view);
  constexpr std::array kinds{"Var", "PrivateArray", "LocalArray", "Table"};
  const Scratch& scratch = *access.scratch();
  return fmt::format("a {} ({})", kinds[static_cast<std::size_t>(scratch.kind)], scratch.size);
}

std::int64_t Control::period_within(std::int64_t outer) const {
  constexpr std::int64_t never = std::int64_t{1} << 62;
  const std::int64_t factor = kind == Kind::every ? count / std::gcd(outer, count) : 1;
  return factor > never / outer ? never : outer * factor;
}

void for_each_action(std::span<const Action> actions, Callback<void(const Action&)> visit) {
  for (const Action& action : actions) {
    visit(action);
    for_each_action(action.body, visit);
    for_each_action(action.otherwise, visit);
  }
}

}  // namespace heddle::detail
