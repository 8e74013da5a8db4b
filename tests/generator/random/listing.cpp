#include "listing.hpp"

#include <fmt/core.h>

#include <map>

#include "elements/domain.hpp"
#include "elements/inventory.hpp"

namespace heddle::oracle {
namespace {

/// The word of a list, such as "low high", that an enumerator stands for.
template <class Enumerator>
std::string word(std::string_view words, Enumerator which) {
  for (auto skip = static_cast<int>(which); skip > 0; --skip) {
    words.remove_prefix(words.find(' ') + 1);
  }
  return std::string(words.substr(0, words.find(' ')));
}

class Listing {
 public:
  explicit Listing(const Recording& program) {
    for (const auto& entry : inventory_of_program(program.statements).grids) declare(*entry.grid);
    add(program);
  }

  std::string text;

 private:
  void line(const std::string& content) { text += std::string(2 * depth_, ' ') + content + '\n'; }

  template <class Body>
  void block(const std::string& head, const Body& body) {
    line(head);
    ++depth_;
    add(body);
    --depth_;
  }

  void declare(const Grid& grid) {
    names_[&grid] = grid.name.empty() ? fmt::format("temporary{}", names_.size()) : grid.name;
    std::string rules = grid.staggering ? ' ' + describe(grid.staggering) : "";
    for (int axis = 0; axis < grid.shape.rank; ++axis) {
      for (const BoundaryRule& rule : grid.boundary[axis]) {
        rules +=
            ' ' + word("none periodic nearest mirror fixed dirichlet neumann robin extrapolate",
                       rule.kind);
        if (rule.formula) rules += "(a formula)";
        if (rule.kind < BoundaryKind::fixed || rule.formula) continue;
        rules += fmt::format("({})", rule.value ? rule.value->grid->name
                                                : text_of(rule.number.type, rule.number.bits));
      }
    }
    line(fmt::format("{}: {} {}{}", names_[&grid], describe(grid.shape.used()),
                     word("automatic dense aligned padded strided blocked", grid.layout.kind),
                     rules));
  }

  void add(const Recording& program) {
    for (std::size_t time = 0; time < program.statements.size(); ++time) {
      line(fmt::format("-- statement {}", time));
      std::visit([this](const auto& action) { add(action); }, program.statements[time].action);
    }
  }

  void add(const FieldAssignment& assignment) {
    std::string value = name(*assignment.value);
    if (assignment.reduction)
      value = word("sum product min max", *assignment.reduction) + ' ' + value;
    line(fmt::format("{} {} <- {}", name_of(assignment.target->placement.type),
                     name(*assignment.target), value));
  }

  void add(const Exchange& exchange) {
    line(fmt::format("swap {} {}", names_[exchange.a.get()], names_[exchange.b.get()]));
  }

  void add(const RoutineCall& /*never_drawn*/) {}
  void add(const Call& call) { block(fmt::format("run {} steps of", call.steps), *call.program); }

  void add(const ItemKernel& kernel) {
    std::string head = "for_each";
    for (const NodeRef& count : kernel.counts) head += ' ' + name(*count);
    if (kernel.group_size) head += " groups of " + describe(*kernel.group_size);
    block(head, kernel.body);
  }

  void add(const Actions& actions) {
    for (const Action& action : actions) {
      const std::string subject = action.node ? name(*action.node) : "";
      if (action.kind == Action::Kind::jump) line(word("break continue return", action.jump));
      if (action.kind == Action::Kind::loop) block("loop " + subject, action.body);
      if (action.kind == Action::Kind::branch) block("if " + subject, action.body);
      if (!action.otherwise.empty()) block("else", action.otherwise);
    }
  }

  std::string name(const View& view) {
    if (view.covers_grid()) return names_[view.grid.get()];
    std::string maps;
    for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
      const auto [source, origin, step] = view.placement.axes[axis];
      maps += fmt::format(source < 0 ? fmt::runtime(" {}") : fmt::runtime(" {}+{}{}"), origin, step,
                          "xyzw"[std::max(source, 0)]);
    }
    return fmt::format("{}[{} at{}]", names_[view.grid.get()], describe(view.shape), maps);
  }

  std::string name(const Scratch& scratch) {
    const std::string fresh = fmt::format("{}{}[{}]", word("var private local table", scratch.kind),
                                          names_.size(), scratch.size);
    return names_.try_emplace(&scratch, fresh).first->second;
  }

  /// Adds the node's line if it has none yet.
  std::string name(const Node& node) {
    if (is_literal(node.op)) return text_of(node.type, node.bits);
    if (names_.contains(&node)) return names_[&node];
    std::string content = name_of_operation(node);
    if (node.view() != nullptr) content += ' ' + name(**node.view());
    if (node.scratch() != nullptr) content += ' ' + name(*node.scratch());
    if (node.op == Op::read) content += fmt::format("@{}", node.bits);
    if (node.op == Op::shift) content += ' ' + describe(std::get<Coordinates>(node.payload));
    for (const NodeRef& operand : node.operands) content += ' ' + name(*operand);
    const std::string own = fmt::format("v{}", names_.size());
    const bool has_value = node.op != Op::store && node.op != Op::barrier;
    line(has_value ? fmt::format("{} {} = {}", name_of(node.type), own, content) : content);
    return names_[&node] = own;
  }

  std::map<const void*, std::string> names_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string name_of_operation(const Node& node) {
  if (node.op == Op::convert) {
    const Conversion conversion = Conversion::unpack(node.bits);
    return fmt::format("to_{}{}{}", name_of(node.type), conversion.saturate ? "_saturate" : "",
                       word(" _nearest _zero _up _down", conversion.rounding));
  }
  if (node.op == Op::atomic) {
    return "atomic_" + word("add min max and or xor exchange compare_exchange", node.bits);
  }
  const std::string name(name_of(node.op));
  const bool has_axis =
      node.op == Op::coordinate || node.op == Op::item_id || node.op == Op::group_id;
  return has_axis ? fmt::format("{}_{}", name, word("x y z w", node.bits)) : name;
}

std::string listing_of(const Recording& program) { return Listing(program).text; }

}  // namespace heddle::oracle
