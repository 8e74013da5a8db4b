#pragma once

#include <acl/Kernels/aclKernelConfiguration.h>
#include <acl/aclTypes.h>
#include <aslUtilities.h>

namespace acl {

extern const std::string INDEX;
// By TypeID: the name, the bytes, and the type that OpenCL's `select` wants of its condition.
extern const std::vector<std::string> TYPE;
extern const std::vector<unsigned char> TYPE_SIZE;
extern const std::vector<TypeID> TYPE_SELECT;

/// A size of 0 fits any other.
inline bool compatibleSizes(unsigned int a, unsigned int b) { return a == b || a == 0 || b == 0; }
bool compatibleSizes(unsigned int size, Element e);
bool compatibleSizes(Element a, Element b);

/// A null queue fits any other.
bool onSameDevice(CommandQueue a, CommandQueue b);
bool onSameDevice(CommandQueue queue, Element e);
bool onSameDevice(Element a, Element b);

/// Both sizes and devices fit.
bool compatible(unsigned int sizeA, CommandQueue a, unsigned int sizeB, CommandQueue b);
bool compatible(unsigned int size, CommandQueue queue, Element e);
bool compatible(Element a, Element b);

/// What `size` elements lack of a multiple of the device's alignment.
unsigned int paddingBytes(unsigned int size, unsigned int typeSize, CommandQueue queue);
/// What `size` lacks of a multiple of the vector width.
unsigned int paddingElements(unsigned int size, const KernelConfiguration& configuration);

bool isDeclarable(Element e);
bool isArgument(Element e);
/// Appends the element if it is an array or a variable, and otherwise those that it uses.
void addElementToKernelSource(Element e, std::vector<Element>& arguments,
                              std::vector<Element>& localDeclarations);

template <typename T>
const std::string& typeToStr() {
  return TYPE[typeToTypeID<T>()];
}
template <typename T>
std::string typeToStr(unsigned int width) {
  return width == 1 ? typeToStr<T>() : typeToStr<T>() + std::to_string(width);
}

}  // namespace acl
