// Makes vectors and matrices of elements.
#pragma once

#include <acl/aclMath/aclMatrixOfElements.h>
#include <acl/detail/constants.h>
#include <math/aslMatrices.h>
#include <math/aslVectors.h>

namespace acl {

// Constants.

template <typename T>
VectorOfElements generateVEConstant(T a) {
  return detail::constants(a);
}
template <typename T>
VectorOfElements generateVEConstant(T a, T b) {
  return detail::constants(std::vector<T>{a, b});
}
template <typename T>
VectorOfElements generateVEConstant(T a, T b, T c) {
  return detail::constants(std::vector<T>{a, b, c});
}
template <typename T>
VectorOfElements generateVEConstant(unsigned int components, const T* values) {
  return detail::constants(typeToTypeID<T>(), values, components);
}
template <typename T>
VectorOfElements generateVEConstant(const std::vector<T>& values) {
  return detail::constants(values);
}
template <typename T>
VectorOfElements generateVEConstant(const asl::AVec<T>& values) {
  return detail::constants(values);
}
template <typename T>
VectorOfElements generateVEConstantN(unsigned int components, T value) {
  return detail::constants(std::vector<T>(components, value));
}

namespace detail {
MatrixOfElements matrix_of(unsigned int rows, unsigned int columns,
                           const VectorOfElements& entries);
MatrixOfElements diagonal_matrix(const VectorOfElements& diagonal, const Element& zero);
VectorOfElements variables(TypeID type, const std::vector<std::shared_ptr<const void>>& values);
Element private_array(TypeID type, const VectorOfElements& constants);
VectorOfElements subvectors(const VectorOfElementsData& arrays, unsigned int size);

template <typename T>
std::shared_ptr<const void> borrowed(T& value) {
  return {std::shared_ptr<T>(), &value};
}
}  // namespace detail

template <typename T>
MatrixOfElements generateMEConstant(const asl::AMatr<T>& values) {
  return detail::matrix_of(values.getNRow(), values.getNCol(),
                           detail::constants(values.getInternalVec()));
}
template <typename T = int>
MatrixOfElements generateMEUnit(unsigned int size) {
  return detail::diagonal_matrix(generateVEConstantN(size, T(1)), generateVEConstant(T(0))[0]);
}
MatrixOfElements generateMEDiagonal(const VectorOfElements& diagonal);

// Zero-filled arrays.

VectorOfElementsData generateVEData(unsigned int size, TypeID type, unsigned int components = 1);
VectorOfElementsData generateVEData(unsigned int size, TypeID type, unsigned int components,
                                    CommandQueue queue);
template <typename T>
VectorOfElementsData generateVEData(unsigned int size, unsigned int components = 1) {
  return generateVEData(size, typeToTypeID<T>(), components);
}
template <typename T>
VectorOfElementsData generateVEData(unsigned int size, unsigned int components,
                                    CommandQueue queue) {
  return generateVEData(size, typeToTypeID<T>(), components, queue);
}
/// The first `part` elements of new arrays of the first argument's type.
template <typename T>
VectorOfElements generateVEDataSub(T /*type*/, unsigned int part, unsigned int size,
                                   unsigned int components, CommandQueue queue) {
  return detail::subvectors(generateVEData<T>(size, components, queue), part);
}

// Memory inside a kernel.

VectorOfElements generateVELocalArray(unsigned int size, TypeID type, unsigned int components);
VectorOfElements generateVEPrivateVariable(unsigned int components, TypeID type);
template <typename T>
VectorOfElements generateVEPrivateVariable(unsigned int components) {
  return generateVEPrivateVariable(components, typeToTypeID<T>());
}
MatrixOfElements generateMEPrivateVariable(unsigned int rows, unsigned int columns, TypeID type);

template <typename T>
VectorOfElements generateVEPrivateArray(const std::vector<T>& values,
                                        TypeID type = typeToTypeID<T>()) {
  VectorOfElements result;
  result.push_back(detail::private_array(type, detail::constants(values)));
  return result;
}
/// An array for each component of the values.
template <typename T>
VectorOfElements generateVEPrivateArray(const std::vector<asl::AVec<T>>& values,
                                        TypeID type = typeToTypeID<T>()) {
  std::vector<VectorOfElements> rows;
  for (const asl::AVec<T>& value : values) rows.push_back(detail::constants(value));
  const MatrixOfElements table = generateME(rows);
  VectorOfElements result;
  for (unsigned int column = 0; column < table.getNColumns(); ++column) {
    VectorOfElements entries;
    for (const VectorOfElements& row : rows) entries.push_back(row[column]);
    result.push_back(detail::private_array(type, entries));
  }
  return result;
}

// Host variables, read by each `compute()`. Those given by reference must outlive their kernels.

template <typename T>
VectorOfElements generateVEVariableR(T& a) {
  return detail::variables(typeToTypeID<T>(), {detail::borrowed(a)});
}
template <typename T>
VectorOfElements generateVEVariableR(T& a, T& b) {
  return detail::variables(typeToTypeID<T>(), {detail::borrowed(a), detail::borrowed(b)});
}
template <typename T>
VectorOfElements generateVEVariableR(T& a, T& b, T& c) {
  return detail::variables(typeToTypeID<T>(),
                           {detail::borrowed(a), detail::borrowed(b), detail::borrowed(c)});
}
template <typename T>
VectorOfElements generateVEVariableSP(std::shared_ptr<T> a) {
  return detail::variables(typeToTypeID<T>(), {a});
}
template <typename T>
VectorOfElements generateVEVariableSP(std::shared_ptr<T> a, std::shared_ptr<T> b) {
  return detail::variables(typeToTypeID<T>(), {a, b});
}
template <typename T>
VectorOfElements generateVEVariableSP(std::shared_ptr<T> a, std::shared_ptr<T> b,
                                      std::shared_ptr<T> c) {
  return detail::variables(typeToTypeID<T>(), {a, b, c});
}
template <typename T>
VectorOfElements generateVEVariableSP(std::shared_ptr<asl::AVec<T>> values) {
  std::vector<std::shared_ptr<const void>> components;
  for (unsigned int i = 0; i < values->getSize(); ++i)
    components.emplace_back(values, &(*values)[i]);
  return detail::variables(typeToTypeID<T>(), components);
}
template <typename T>
VectorOfElements generateVEVariableR(asl::AVec<T>& values) {
  return generateVEVariableSP(std::shared_ptr<asl::AVec<T>>(std::shared_ptr<void>(), &values));
}

// Indices, parts and shifts. A vector of offsets has one for each component.

VectorOfElements generateVEIndex(unsigned int size = 0);
VectorOfElements generateVEIndexExt(unsigned int size = 0);
VectorOfElements generateVEGroupID();
VectorOfElements generateVESubElements(VectorOfElements source, unsigned int size, int offset);
VectorOfElements generateVESubElements(VectorOfElements source, unsigned int size,
                                       VectorOfElements offsets);
VectorOfElements generateVEShiftedElements(VectorOfElements source, int offset);
VectorOfElements generateVEShiftedElements(VectorOfElements source,
                                           const std::vector<int>& offsets);
VectorOfElements generateVEShiftedElements(VectorOfElements source, VectorOfElements offsets);
// ACL spells the first two of those like this.
VectorOfElements generateVEShftedElements(VectorOfElements source, int offset);
VectorOfElements generateVEShftedElements(VectorOfElements source, const std::vector<int>& offsets);

/// The coefficient of the highest power comes first.
VectorOfElements generateVEPolynom(VectorOfElements x, VectorOfElements coefficients);
/// An expression of OpenCL C, in which the names stand for the components.
VectorOfElements generateParsedVE(const VectorOfElements& fields,
                                  const std::vector<std::string>& names, const std::string& text);

}  // namespace acl
