#include <acl/aclHardware.h>
#include <acl/aclUtilities.h>

#include "elements/formula.hpp"

namespace acl {

using detail::formula_of;

// A program's own globals, such as a Kernel, may copy these before main.
[[gnu::init_priority(101)]] const std::string INDEX = "index";
[[gnu::init_priority(101)]] const std::vector<std::string> TYPE(std::begin(detail::type_names),
                                                                std::end(detail::type_names));
[[gnu::init_priority(101)]] const std::vector<unsigned char> TYPE_SIZE{4, 4, 4, 8, 8};
[[gnu::init_priority(101)]] const std::vector<TypeID> TYPE_SELECT{TYPE_INT, TYPE_INT, TYPE_INT,
                                                                  TYPE_LONG, TYPE_LONG};
[[gnu::init_priority(101)]] const KernelConfiguration KERNEL_BASIC;
[[gnu::init_priority(101)]] const KernelConfiguration KERNEL_SIMD(true);
[[gnu::init_priority(101)]] const KernelConfiguration KERNEL_SIMDUA(true, true);

bool KernelConfiguration::operator==(const KernelConfiguration& other) const {
  return vectorWidth == other.vectorWidth && unaligned == other.unaligned && local == other.local &&
         extensions == other.extensions;
}

bool compatibleSizes(unsigned int size, Element e) {
  return compatibleSizes(size, formula_of(e).extent.size.value_or(0));
}

bool compatibleSizes(Element a, Element b) {
  return compatibleSizes(formula_of(a).extent.size.value_or(0), b);
}

bool onSameDevice(CommandQueue a, CommandQueue b) { return !a || !b || a == b; }

bool onSameDevice(CommandQueue queue, Element e) {
  return onSameDevice(queue, formula_of(e).extent.queue);
}

bool onSameDevice(Element a, Element b) { return onSameDevice(formula_of(a).extent.queue, b); }

bool compatible(unsigned int sizeA, CommandQueue a, unsigned int sizeB, CommandQueue b) {
  return compatibleSizes(sizeA, sizeB) && onSameDevice(a, b);
}

bool compatible(unsigned int size, CommandQueue queue, Element e) {
  return compatibleSizes(size, e) && onSameDevice(queue, e);
}

bool compatible(Element a, Element b) { return compatibleSizes(a, b) && onSameDevice(a, b); }

unsigned int paddingBytes(unsigned int size, unsigned int typeSize, CommandQueue queue) {
  const unsigned int alignment = getAlignment(queue);
  const auto over = static_cast<unsigned int>(std::uint64_t{size} * typeSize % alignment);
  return over == 0 ? 0 : alignment - over;
}

unsigned int paddingElements(unsigned int size, const KernelConfiguration& configuration) {
  if (configuration.vectorWidth == 0) detail::fail("vectorWidth must be at least 1");
  const unsigned int over = size % configuration.vectorWidth;
  return over == 0 ? 0 : configuration.vectorWidth - over;
}

bool isDeclarable(Element e) { return formula_of(e).is_memory(); }
bool isArgument(Element e) { return formula_of(e).is_argument(); }

void addElementToKernelSource(Element e, std::vector<Element>& arguments,
                              std::vector<Element>& localDeclarations) {
  if (!isDeclarable(e)) return e->addToKernelSource(arguments, localDeclarations);
  (isArgument(e) ? arguments : localDeclarations).push_back(e);
}

}  // namespace acl
