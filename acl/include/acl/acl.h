// Operations on single elements, and copies between the host and an array.
#pragma once

#include <acl/Kernels/aclKernelConfiguration.h>
#include <acl/aclStdIncludes.h>
#include <acl/aclTypes.h>

namespace acl {

class ExpressionContainer;
class MatrixOfElements;
class VectorOfElements;
template <typename T>
class Array;

/// Operands of different types meet as they do in C.
namespace elementOperators {

Element operator-(Element a);
Element operator+(Element a, Element b);
Element operator-(Element a, Element b);
Element operator*(Element a, Element b);
Element operator/(Element a, Element b);
Element operator%(Element a, Element b);

Element operatorAssignment(Element target, Element value);
/// The same: every assignment is safe at every vector width.
Element operatorAssignmentSafe(Element target, Element value);
Element operator+=(Element target, Element value);
Element operator-=(Element target, Element value);
Element operator*=(Element target, Element value);
Element operator/=(Element target, Element value);

// These give an int that is 0 or 1.
Element operator>(Element a, Element b);
Element operator<(Element a, Element b);
Element operator>=(Element a, Element b);
Element operator<=(Element a, Element b);
Element isEqual(Element a, Element b);
Element isNotEqual(Element a, Element b);
Element operator&&(Element a, Element b);
Element operator||(Element a, Element b);
Element operator!(Element a);
Element isnan(Element a);

Element sin(Element a);
Element cos(Element a);
Element sqrt(Element a);
Element rsqrt(Element a);
Element log(Element a);
Element log10(Element a);
Element exp(Element a);
Element powI(Element a, unsigned int exponent);
Element fabs(Element a);
Element abs(Element a);
Element abs_diff(Element a, Element b);
Element floor(Element a);
Element copysign(Element magnitude, Element sign);
Element sign(Element a);
Element min(Element a, Element b);
Element max(Element a, Element b);
/// `a * b + c`.
Element mad(Element a, Element b, Element c);
Element nan(TypeID type);
/// `strong` changes only how the element prints.
Element convert(TypeID type, Element a, bool strong = true);
Element select(Element ifFalse, Element ifTrue, Element condition);
// Each work-item has a value of its own, so these two give their operand.
Element any(Element a);
Element all(Element a);

// Each gives the old value.
Element atomic_add(Element target, Element value);
Element atomic_sub(Element target, Element value);
Element atomic_xchg(Element target, Element value);

/// `source` with `filter` in place of the index, in assignments too.
Element excerpt(Element source, Element filter);
/// An expression of OpenCL C, in which the names stand for the elements.
Element parse(const std::vector<std::pair<Element, std::string>>& names, const std::string& text);

Element ifElse(Element condition, const std::vector<Element>& thenBody,
               const std::vector<Element>& elseBody);
Element forLoop(Element initialization, Element condition, Element increase,
                const std::vector<Element>& body);
Element returnStatement();
/// `arguments` is the text between the brackets.
Element printfFunction(std::string arguments);
/// Whatever the flags, it orders both local and global memory.
Element barrier(std::string flags = "CLK_LOCAL_MEM_FENCE");
/// The group copies `length` elements between two arrays, and waits for the copy.
Element syncCopy(Element source, Element destination, Element sourceOffset,
                 Element destinationOffset, Element length);

}  // namespace elementOperators

bool isConstant(Element e);
/// A constant or a variable of the host.
bool isSingleValue(Element e);
bool isMemBlock(Element e);

namespace detail {
MemBlock& block_of(const Element& element);
std::size_t size_of(const MemBlock& block);
void read_block(MemBlock& block, TypeID type, void* values);
void write_block(MemBlock& block, TypeID type, const void* values, std::size_t count);
void copy_block(MemBlock& source, MemBlock& destination);
}  // namespace detail

template <typename T>
void copy(MemBlock& source, T* destination) {
  detail::read_block(source, typeToTypeID<T>(), destination);
}
template <typename T>
void copy(MemBlock& source, std::vector<T>& destination) {
  std::vector<T> values(detail::size_of(source));
  acl::copy(source, values.data());
  destination.swap(values);
}
template <typename T>
void copy(T* source, MemBlock& destination) {
  detail::write_block(destination, typeToTypeID<T>(), source, detail::size_of(destination));
}
template <typename T>
void copy(const std::vector<T>& source, MemBlock& destination) {
  detail::write_block(destination, typeToTypeID<T>(), source.data(), source.size());
}
template <typename T = void>
void copy(MemBlock& source, MemBlock& destination) {
  detail::copy_block(source, destination);
}

template <typename T>
void copy(Element source, T* destination) {
  acl::copy(detail::block_of(source), destination);
}
template <typename T>
void copy(Element source, std::vector<T>& destination) {
  acl::copy(detail::block_of(source), destination);
}
template <typename T>
void copy(T* source, Element destination) {
  acl::copy(source, detail::block_of(destination));
}
template <typename T>
void copy(const std::vector<T>& source, Element destination) {
  acl::copy(source, detail::block_of(destination));
}

void swapBuffers(MemBlock& a, MemBlock& b);
template <typename T>
void swapBuffers(std::shared_ptr<Array<T>> a, std::shared_ptr<Array<T>> b) {
  swapBuffers(detail::block_of(a), detail::block_of(b));
}

// Each appends statements.
std::vector<Element>& operator<<(std::vector<Element>& list, const std::vector<Element>& more);
ExpressionContainer& operator<<(ExpressionContainer& list, const std::vector<Element>& more);
ExpressionContainer& operator<<(ExpressionContainer& list, const MatrixOfElements& more);
ExpressionContainer& operator<<(ExpressionContainer& list, const ExpressionContainer& more);

/// Runs `target = value` now.
void initData(Element target, Element value,
              const KernelConfiguration& configuration = KERNEL_BASIC,
              detail::Site site = detail::Site());

// `size` elements from `offset` on. An offset given by pointer is read by each `compute()`.
Element generateSubElement(Element source, unsigned int size, int offset);
Element generateSubElement(Element source, unsigned int size, int* offset);
Element generateSubElement(Element source, unsigned int size, Element offset);
// The same, with the size of the source.
Element generateShiftedElement(Element source, int offset);
Element generateShiftedElement(Element source, int* offset);
Element generateShiftedElement(Element source, Element offset);

ElementData generateElementArray(TypeID type, unsigned int size);
ElementData generateElementArray(TypeID type, unsigned int size, CommandQueue queue);
Element generateElementLocalArray(TypeID type, unsigned int size);

}  // namespace acl
