#include "replay/survey.hpp"

#include "text/parser.hpp"

namespace acl::detail {

void Survey::add(const Element& statement) {
  std::vector<Element> roots{statement};
  for (std::size_t i = 0; i < roots.size(); ++i) {
    walk(Element(roots[i]), seen_, [&](const Element& element) {
      const Formula& formula = formula_of(element);
      note(formula);
      if (formula.kind == Kind::parsed) roots.push_back(parsed(formula));
    });
  }
}

const Formula& Survey::expansion(const Formula& formula) { return formula_of(parsed(formula)); }

const Element& Survey::parsed(const Formula& formula) {
  const auto found = expansions_.find(&formula);
  if (found != expansions_.end()) return found->second;
  return expansions_.emplace(&formula, parse_text(formula)).first->second;
}

void Survey::note(const Formula& formula) {
  kinds_.insert(formula.kind);
  if (formula.is_memory()) memories_.push_back(&formula);
  if (formula.kind != Kind::assignment && formula.kind != Kind::atomic) return;
  const Formula* target = &formula.operand(0);
  while (target->kind == Kind::excerpt) target = &target->operand(0);
  written_.insert(target);
}

}  // namespace acl::detail
