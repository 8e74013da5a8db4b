#include <acl/Kernels/aclKernel.h>
#include <acl/aclHeddle.h>
#include <acl/aclMath/aclReductionAlgGenerator.h>

#include "runtime/launch.hpp"
#include "runtime/storage.hpp"

namespace acl::detail {
namespace {

/// A reduction runs after the work-items that own such memory have ended.
void check_self_contained(const Element& operand) {
  Survey survey;
  survey.add(operand);
  for (const Formula* memory : survey.memories()) {
    if (memory->kind == Kind::local_array ||
        (memory->kind == Kind::private_variable && !survey.is_written(*memory))) {
      fail("a reduction cannot read {}, which belongs to a kernel: store it in an Array",
           memory->text);
    }
  }
}

void fetch(const Formula& reduction, void* result) {
  const Storage& found = *reduction.storage;
  if (found.type == reduction.type) return core::read_cells(found.view, result, {});
  double value = 0;
  core::read_cells(found.view, &value, {});
  *static_cast<float*>(result) = static_cast<float>(value);
}

}  // namespace

Reduction::Reduction(const VectorOfElements& operands, TypeID type, ReductionOperatorType operation,
                     Site site)
    : site_(site) {
  if (operands.empty()) fail("a reduction needs at least one component");
  constexpr std::array names{"sum", "product", "min", "max"};
  Extent all;
  for (const Element& operand : operands)
    all.merge(formula_of(operand).extent, "the components of a reduction");
  if (!all.queue) all.queue = hardware.defaultQueue;
  for (const Element& operand : operands) {
    check_self_contained(operand);
    // It has no size of its own, so that a kernel of any size can take it.
    auto formula = std::make_shared<Formula>(Kind::reduction, type, names.at(operation));
    formula->append(operand);
    formula->append(element_of(index_formula(all.size.value_or(0))));
    formula->extent.queue = all.queue;
    // Doubles are rounded to a float once they are reduced, not one by one.
    const TypeID working =
        type == TYPE_FLOAT && operand->getTypeID() == TYPE_DOUBLE ? TYPE_DOUBLE : type;
    formula->storage = std::make_shared<Storage>(
        Storage{core::make_scalar(toHeddle(all.queue), core_type(working)), working, 1});
    core::assign(formula->storage->view, core::make_constant(core_type(working), {}));
    statements_.push_back(element_of(std::move(formula)));
  }
}

void Reduction::build() {
  for_kernel_at(site_, [&] {
    launch_ =
        std::make_shared<Launch>(std::vector<Launch::Statements>{statements_}, KERNEL_BASIC, 0);
  });
}

void Reduction::add_to(Kernel& kernel) {
  for (const Element& statement : statements_) kernel.addExpression(statement);
  kernel.setup();
  is_in_kernel_ = true;
}

void Reduction::compute(void* results, std::size_t count) {
  if (!launch_ && !is_in_kernel_) build();
  if (count != statements_.size())
    fail("a reduction of {} components has a result of {}", statements_.size(), count);
  for_kernel_at(site_, [&] {
    if (launch_) launch_->start();
    auto* next = static_cast<std::byte*>(results);
    for (const Element& statement : statements_) {
      const Formula& reduction = formula_of(statement);
      fetch(reduction, next);
      next += bytes_of(reduction.type);
    }
  });
}

}  // namespace acl::detail
