#pragma once

#include <acl/aclMath/aclVectorOfElementsDef.h>

namespace acl {

/// A matrix of formulas, stored row by row. `=` builds statements; `copy` rebinds.
class MatrixOfElements {
 public:
  /// Each entry is the constant 0.
  explicit MatrixOfElements(unsigned int rows = 0, unsigned int columns = 0);
  MatrixOfElements(const MatrixOfElements&) = default;
  MatrixOfElements operator=(const MatrixOfElements& values);

  unsigned int getNRows() const { return rows_; }
  unsigned int getNColumns() const { return columns_; }
  void resize(unsigned int rows, unsigned int columns);

  Element getElement(unsigned int row, unsigned int column) const;
  /// The entry as a vector of one component.
  VectorOfElements getVE(unsigned int row, unsigned int column) const;
  void setElement(unsigned int row, unsigned int column, Element value);
  void setRow(unsigned int row, const VectorOfElements& values);
  void setColumn(unsigned int column, const VectorOfElements& values);

  VectorOfElements& getInternalVector() { return entries_; }
  const VectorOfElements& getInternalVector() const { return entries_; }

 private:
  unsigned int place(unsigned int row, unsigned int column) const;

  unsigned int rows_;
  unsigned int columns_;
  VectorOfElements entries_;
};

void copy(const MatrixOfElements& source, MatrixOfElements& destination);

// A matrix with these rows.
MatrixOfElements generateME(const VectorOfElements& a);
MatrixOfElements generateME(const VectorOfElements& a, const VectorOfElements& b);
MatrixOfElements generateME(const VectorOfElements& a, const VectorOfElements& b,
                            const VectorOfElements& c);
MatrixOfElements generateME(const VectorOfElements* rows, unsigned int count);
MatrixOfElements generateME(const std::vector<VectorOfElements>& rows);

MatrixOfElements operator+(const MatrixOfElements& a, const MatrixOfElements& b);
MatrixOfElements operator-(const MatrixOfElements& a, const MatrixOfElements& b);
/// A 1 x 1 matrix scales the other.
MatrixOfElements operator*(const MatrixOfElements& a, const MatrixOfElements& b);
VectorOfElements operator*(const VectorOfElements& a, const MatrixOfElements& b);
VectorOfElements operator*(const MatrixOfElements& a, const VectorOfElements& b);
MatrixOfElements operator/(const MatrixOfElements& a, const VectorOfElements& divisor);

/// The outer product.
MatrixOfElements elementProduct(const VectorOfElements& a, const VectorOfElements& b);
MatrixOfElements transpose(const MatrixOfElements& a);
MatrixOfElements replaceRow(const MatrixOfElements& a, const VectorOfElements& values,
                            unsigned int row);
MatrixOfElements replaceColumn(const MatrixOfElements& a, const VectorOfElements& values,
                               unsigned int column);

VectorOfElements trace(const MatrixOfElements& a);
/// Of `a * b`.
VectorOfElements trace(const MatrixOfElements& a, const MatrixOfElements& b);
VectorOfElements getDiagonal(const MatrixOfElements& a);
/// The entries above the diagonal, row by row.
VectorOfElements getOffDiagonalUp(const MatrixOfElements& a);

// By cofactors, up to 6 x 6. The `gc` functions give statements that store the result.
VectorOfElements det(const MatrixOfElements& a);
MatrixOfElements generateMatrixCofactors(const MatrixOfElements& a);
VectorOfElements solveSystem(const MatrixOfElements& a, const VectorOfElements& b);
std::vector<Element> gcSolveSystem(const MatrixOfElements& a, const VectorOfElements& b,
                                   const VectorOfElements& x);
std::vector<Element> gcMatrixInversion(const MatrixOfElements& a, MatrixOfElements& inverse);
/// By conjugate gradients, for a symmetric positive definite matrix of any size.
std::vector<Element> gcSolveSystemCG(const MatrixOfElements& a, const VectorOfElements& b,
                                     const VectorOfElements& x);

}  // namespace acl
