#include <acl/DataTypes/aclLocalArray.h>
#include <acl/DataTypes/aclMemBlock.h>
#include <acl/acl.h>
#include <acl/aclGenerators.h>
#include <acl/aclMath/aclVectorOfElements.h>

#include "elements/formula.hpp"

namespace acl {
namespace {

using detail::element_of;
using detail::fail;

template <class Make>
VectorOfElements generate(std::size_t components, Make make) {
  VectorOfElements result;
  for (std::size_t i = 0; i < components; ++i) result.push_back(make(i));
  return result;
}

VectorOfElements single(const detail::FormulaRef& formula) {
  return generate(1, [&](std::size_t) { return element_of(formula); });
}

void check_one_each(const VectorOfElements& source, std::size_t count, const char* what) {
  if (source.size() != count)
    fail("a vector of {} components was given {} {}", source.size(), count, what);
}

}  // namespace

namespace detail {

VectorOfElements constants(TypeID type, const void* values, std::size_t count) {
  if (values == nullptr && count > 0) fail("the pointer to {} values is null", count);
  return generate(count, [&](std::size_t i) {
    return element_of(
        constant_formula(type, static_cast<const std::byte*>(values) + i * bytes_of(type)));
  });
}

VectorOfElements variables(TypeID type, const std::vector<std::shared_ptr<const void>>& values) {
  return generate(values.size(),
                  [&](std::size_t i) { return element_of(variable_formula(type, values[i])); });
}

Element private_array(TypeID type, const VectorOfElements& constants) {
  return with_type(type, [&]<class T>(T) {
    std::vector<T> values;
    for (const Element& each : constants) {
      const Formula& constant = formula_of(each);
      values.push_back(with_type(constant.type, [&]<class From>(From) {
        return static_cast<T>(*static_cast<const From*>(constant.values.get()));
      }));
    }
    return element_of(private_array_formula(type, values.data(), values.size()));
  });
}

VectorOfElements subvectors(const VectorOfElementsData& arrays, unsigned int size) {
  return generate(arrays.size(), [&](std::size_t i) {
    return std::make_shared<MemBlock>(subvector_formula(arrays[i], size, 0));
  });
}

}  // namespace detail

VectorOfElementsData generateVEData(unsigned int size, TypeID type, unsigned int components,
                                    CommandQueue queue) {
  VectorOfElementsData result(components);
  for (ElementData& array : result) array = generateElementArray(type, size, queue);
  return result;
}

VectorOfElementsData generateVEData(unsigned int size, TypeID type, unsigned int components) {
  return generateVEData(size, type, components, hardware.defaultQueue);
}

Element generateElementLocalArray(TypeID type, unsigned int size) {
  return detail::with_type(
      type, [&]<class T>(T) -> Element { return std::make_shared<LocalArray<T>>(size); });
}

VectorOfElements generateVELocalArray(unsigned int size, TypeID type, unsigned int components) {
  return generate(components, [&](std::size_t) { return generateElementLocalArray(type, size); });
}

VectorOfElements generateVEPrivateVariable(unsigned int components, TypeID type) {
  return generate(components,
                  [&](std::size_t) { return element_of(detail::private_variable_formula(type)); });
}

MatrixOfElements generateMEPrivateVariable(unsigned int rows, unsigned int columns, TypeID type) {
  return detail::matrix_of(rows, columns, generateVEPrivateVariable(rows * columns, type));
}

VectorOfElements generateVEIndex(unsigned int size) { return single(detail::index_formula(size)); }
VectorOfElements generateVEIndexExt(unsigned int size) {
  return single(detail::lane_index_formula(size));
}
VectorOfElements generateVEGroupID() { return single(detail::group_id_formula(0)); }

VectorOfElements generateVESubElements(VectorOfElements source, unsigned int size,
                                       VectorOfElements offsets) {
  check_one_each(source, offsets.size(), "offsets");
  return generate(source.size(),
                  [&](std::size_t i) { return generateSubElement(source[i], size, offsets[i]); });
}

VectorOfElements generateVESubElements(VectorOfElements source, unsigned int size, int offset) {
  return generateVESubElements(source, size,
                               generateVEConstant(std::vector(source.size(), offset)));
}

VectorOfElements generateVEShiftedElements(VectorOfElements source, VectorOfElements offsets) {
  check_one_each(source, offsets.size(), "offsets");
  return generate(source.size(),
                  [&](std::size_t i) { return generateShiftedElement(source[i], offsets[i]); });
}

VectorOfElements generateVEShiftedElements(VectorOfElements source,
                                           const std::vector<int>& offsets) {
  return generateVEShiftedElements(source, generateVEConstant(offsets));
}
VectorOfElements generateVEShiftedElements(VectorOfElements source, int offset) {
  return generateVEShiftedElements(source, std::vector(source.size(), offset));
}
VectorOfElements generateVEShftedElements(VectorOfElements source,
                                          const std::vector<int>& offsets) {
  return generateVEShiftedElements(source, offsets);
}
VectorOfElements generateVEShftedElements(VectorOfElements source, int offset) {
  return generateVEShiftedElements(source, offset);
}

VectorOfElements generateVEPolynom(VectorOfElements x, VectorOfElements coefficients) {
  if (x.size() != 1) fail("a polynomial's variable needs one component, not {}", x.size());
  VectorOfElements value = subVE(coefficients, 0);
  for (unsigned int i = 1; i < coefficients.size(); ++i)
    copy(mad(value, x, subVE(coefficients, i), getElementType(x)), value);
  return value;
}

VectorOfElements generateParsedVE(const VectorOfElements& fields,
                                  const std::vector<std::string>& names, const std::string& text) {
  check_one_each(fields, names.size(), "names");
  std::vector<std::pair<Element, std::string>> named;
  for (std::size_t i = 0; i < names.size(); ++i) named.emplace_back(fields[i], names[i]);
  return generate(1, [&](std::size_t) { return elementOperators::parse(named, text); });
}

}  // namespace acl
