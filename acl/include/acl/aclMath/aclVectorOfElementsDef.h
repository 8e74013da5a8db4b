#ifndef ACLVECTORELEMENTSDEF_H  // see detail/precedence.h
#define ACLVECTORELEMENTSDEF_H

#include <acl/aclTypes.h>

#include <vector>

using namespace std;  // ACL programs rely on it

namespace acl {

class VectorOfElements;

/// A vector of arrays. `=` builds statements; `copy` rebinds.
class VectorOfElementsData : public std::vector<ElementData> {
 public:
  VectorOfElementsData() = default;
  explicit VectorOfElementsData(unsigned int components) : std::vector<ElementData>(components) {}
  /// New arrays of the third argument's type, zero-filled whatever its value.
  template <typename T>
  VectorOfElementsData(unsigned int components, unsigned int size, T /*type*/,
                       CommandQueue queue = nullptr) {
    allocate(components, size, typeToTypeID<T>(), queue);
  }
  VectorOfElementsData(const VectorOfElementsData&) = default;

  VectorOfElements operator=(const VectorOfElements& values) const;
  VectorOfElements operator=(const VectorOfElementsData& values) const;

  bool checkSizesCompatibility(unsigned int size) const;
  /// Replaces each array of another size with a new one.
  void resizeElements(unsigned int size);

 private:
  void allocate(unsigned int components, unsigned int size, TypeID type, const CommandQueue& queue);
};

/// A vector of formulas. `=` builds statements; `copy` rebinds.
class VectorOfElements : public std::vector<Element> {
 public:
  VectorOfElements() = default;
  /// Each component is the constant 0.
  explicit VectorOfElements(unsigned int components);
  VectorOfElements(const VectorOfElementsData& arrays);
  VectorOfElements(const VectorOfElements&) = default;

  VectorOfElements operator=(const VectorOfElements& values) const;

  bool checkSizesCompatibility(unsigned int size) const;
};

using SPVectorOfElementsData = std::shared_ptr<VectorOfElementsData>;
using SPVectorOfElements = std::shared_ptr<VectorOfElements>;

bool compatibleSizes(unsigned int size, const VectorOfElements& a);
TypeID getElementType(const VectorOfElements& a, unsigned int component = 0);
/// The size of the first component, or 0.
unsigned int getElementsSize(const VectorOfElements& a);

}  // namespace acl

#endif
