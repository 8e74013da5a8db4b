#pragma once

#include <acl/Kernels/aclKernelConfiguration.h>
#include <acl/aclStdIncludes.h>
#include <acl/aclTypes.h>

namespace acl {

using namespace std;  // ACL programs rely on it

namespace detail {
struct Formula;
using FormulaRef = std::shared_ptr<Formula>;
Formula& formula_of(const ElementBase& element);
bool is_only_owner(const ElementBase& element);

// What the classes of elements are made from.
FormulaRef constant_formula(TypeID type, const void* value);
FormulaRef variable_formula(TypeID type, std::shared_ptr<const void> value);
FormulaRef private_variable_formula(TypeID type);
FormulaRef private_array_formula(TypeID type, const void* values, std::size_t size);
FormulaRef local_array_formula(TypeID type, unsigned int size);
FormulaRef index_formula(unsigned int size);
FormulaRef lane_index_formula(unsigned int size);
FormulaRef group_id_formula(unsigned int size);
}  // namespace detail

/// What elements call the index when they print themselves.
extern const std::string INDEX;

/// A formula, which each statement that uses it reads anew.
class ElementBase {
 public:
  explicit ElementBase(detail::FormulaRef formula);
  ElementBase(const ElementBase&) = default;
  virtual ~ElementBase();

  /// 0 for an element that fits any size.
  unsigned int getSize() const;
  /// Null for an element with no array in it.
  CommandQueue getQueue() const;
  /// For an operation this is its first operand's type. Its value has the type that C gives it.
  TypeID getTypeID() const;

  // The element in OpenCL C, for people to read. Kernels are not made from this text.
  std::string str(const KernelConfiguration& configuration = KERNEL_BASIC) const;
  std::string getName() const;
  std::string getAddressSpaceQualifier() const;
  std::string getTypeSignature(const KernelConfiguration& configuration = KERNEL_BASIC) const;
  std::string getLocalDeclaration(const KernelConfiguration& configuration = KERNEL_BASIC) const;

  /// Appends the arrays and variables that the element's operands use.
  void addToKernelSource(std::vector<Element>& arguments,
                         std::vector<Element>& localDeclarations) const;
  /// Passes an array or a variable to an OpenCL kernel of one's own.
  void setAsArgument(cl::Kernel& kernel, unsigned int position) const;

  const bool isWritable;

 private:
  friend detail::Formula& detail::formula_of(const ElementBase& element);
  friend bool detail::is_only_owner(const ElementBase& element);
  detail::FormulaRef formula_;
};

}  // namespace acl
