#include <acl/acl.h>
#include <acl/aclGenerators.h>
#include <acl/aclMath/aclVectorOfElements.h>

#include "elements/types.hpp"

namespace acl {
namespace {

using detail::fail;
using detail::matrix_of;

/// The work of an expansion by cofactors grows with the factorial.
constexpr unsigned int max_expansion = 6;

std::string shape_of(const MatrixOfElements& a) {
  return fmt::format("{} x {}", a.getNRows(), a.getNColumns());
}

void check_same_shape(const MatrixOfElements& a, const MatrixOfElements& b, const char* what) {
  if (a.getNRows() != b.getNRows() || a.getNColumns() != b.getNColumns()) {
    fail("{} needs matrices of one shape, not {} and {}", what, shape_of(a), shape_of(b));
  }
}

unsigned int side_of(const MatrixOfElements& a, const char* what) {
  if (a.getNRows() != a.getNColumns()) fail("{} needs a square matrix, not {}", what, shape_of(a));
  return a.getNRows();
}

void check_length(const MatrixOfElements& a, const VectorOfElements& v, unsigned int needed,
                  const char* what) {
  if (v.size() != needed)
    fail("{} with a {} matrix needs {} components, not {}", what, shape_of(a), needed, v.size());
}

/// `entry(row, column)` gives a vector of one component.
template <class Entry>
MatrixOfElements tabulate(unsigned int rows, unsigned int columns, Entry entry) {
  MatrixOfElements result(rows, columns);
  for (unsigned int r = 0; r < rows; ++r) {
    for (unsigned int c = 0; c < columns; ++c) result.setElement(r, c, entry(r, c)[0]);
  }
  return result;
}

MatrixOfElements like(const MatrixOfElements& a, const VectorOfElements& entries) {
  return matrix_of(a.getNRows(), a.getNColumns(), entries);
}

VectorOfElements row_of(const MatrixOfElements& a, unsigned int row) {
  return tabulate(1, a.getNColumns(), [&](unsigned int, unsigned int c) { return a.getVE(row, c); })
      .getInternalVector();
}

MatrixOfElements product(const MatrixOfElements& a, const MatrixOfElements& b) {
  if (a.getNColumns() != b.getNRows())
    fail("a {} matrix cannot multiply a {} one", shape_of(a), shape_of(b));
  const MatrixOfElements columns = transpose(b);
  return tabulate(a.getNRows(), b.getNColumns(), [&](unsigned int r, unsigned int c) {
    return row_of(a, r) * row_of(columns, c);
  });
}

VectorOfElements cofactor(const MatrixOfElements& a, unsigned int row, unsigned int column) {
  const unsigned int side = a.getNRows() - 1;
  const VectorOfElements minor = det(tabulate(side, side, [&](unsigned int r, unsigned int c) {
    return a.getVE(r < row ? r : r + 1, c < column ? c : c + 1);
  }));
  return (row + column) % 2 == 0 ? minor : -minor;
}

/// The determinants of Cramer's rule.
VectorOfElements numerators(const MatrixOfElements& a, const VectorOfElements& b) {
  check_length(a, b, side_of(a, "solving"), "solving");
  VectorOfElements result;
  for (unsigned int c = 0; c < b.size(); ++c) result << det(replaceColumn(a, b, c));
  return result;
}

/// `results = numerators / det(a)`. They pass through variables, so they may be the inputs too.
std::vector<Element> store_quotients(const VectorOfElements& results,
                                     const VectorOfElements& numerators,
                                     const MatrixOfElements& a) {
  const TypeID type = getElementType(results);
  const VectorOfElements values =
      generateVEPrivateVariable(static_cast<unsigned int>(results.size()), type);
  const VectorOfElements divisor = generateVEPrivateVariable(1, type);
  return cat(divisor = det(a), values = numerators / divisor, results = values);
}

}  // namespace

MatrixOfElements detail::matrix_of(unsigned int rows, unsigned int columns,
                                   const VectorOfElements& entries) {
  MatrixOfElements result(rows, columns);
  check_length(result, entries, rows * columns, "starting");
  copy(entries, result.getInternalVector());
  return result;
}

MatrixOfElements detail::diagonal_matrix(const VectorOfElements& diagonal, const Element& zero) {
  const auto side = static_cast<unsigned int>(diagonal.size());
  return tabulate(side, side, [&](unsigned int r, unsigned int c) {
    return std::array{r == c ? diagonal[r] : zero};
  });
}

MatrixOfElements::MatrixOfElements(unsigned int rows, unsigned int columns)
    : rows_(rows), columns_(columns), entries_(rows * columns) {}

MatrixOfElements MatrixOfElements::operator=(const MatrixOfElements& values) {
  check_same_shape(*this, values, "=");
  return like(*this, entries_ = values.entries_);
}

void MatrixOfElements::resize(unsigned int rows, unsigned int columns) {
  rows_ = rows;
  columns_ = columns;
  entries_.resize(std::size_t{rows} * columns, generateVEConstant(0)[0]);
}

unsigned int MatrixOfElements::place(unsigned int row, unsigned int column) const {
  if (row >= rows_ || column >= columns_ || row * columns_ + column >= entries_.size()) {
    fail("a {} matrix has no entry ({}, {})", shape_of(*this), row, column);
  }
  return row * columns_ + column;
}

Element MatrixOfElements::getElement(unsigned int row, unsigned int column) const {
  return entries_[place(row, column)];
}
VectorOfElements MatrixOfElements::getVE(unsigned int row, unsigned int column) const {
  return subVE(entries_, place(row, column));
}
void MatrixOfElements::setElement(unsigned int row, unsigned int column, Element value) {
  entries_[place(row, column)] = std::move(value);
}

void MatrixOfElements::setRow(unsigned int row, const VectorOfElements& values) {
  check_length(*this, values, columns_, "setRow");
  for (unsigned int c = 0; c < columns_; ++c) setElement(row, c, values[c]);
}

void MatrixOfElements::setColumn(unsigned int column, const VectorOfElements& values) {
  check_length(*this, values, rows_, "setColumn");
  for (unsigned int r = 0; r < rows_; ++r) setElement(r, column, values[r]);
}

void copy(const MatrixOfElements& source, MatrixOfElements& destination) {
  check_same_shape(source, destination, "copy");
  copy(source.getInternalVector(), destination.getInternalVector());
}

MatrixOfElements generateME(const VectorOfElements* rows, unsigned int count) {
  MatrixOfElements result(count, count > 0 ? static_cast<unsigned int>(rows[0].size()) : 0);
  for (unsigned int r = 0; r < count; ++r) result.setRow(r, rows[r]);
  return result;
}

MatrixOfElements generateME(const std::vector<VectorOfElements>& rows) {
  return generateME(rows.data(), static_cast<unsigned int>(rows.size()));
}
MatrixOfElements generateME(const VectorOfElements& a) { return generateME(&a, 1); }
MatrixOfElements generateME(const VectorOfElements& a, const VectorOfElements& b) {
  return generateME(std::vector{a, b});
}
MatrixOfElements generateME(const VectorOfElements& a, const VectorOfElements& b,
                            const VectorOfElements& c) {
  return generateME(std::vector{a, b, c});
}
MatrixOfElements generateMEDiagonal(const VectorOfElements& diagonal) {
  return detail::diagonal_matrix(diagonal, generateVEConstant(0)[0]);
}

MatrixOfElements operator+(const MatrixOfElements& a, const MatrixOfElements& b) {
  check_same_shape(a, b, "+");
  return like(a, a.getInternalVector() + b.getInternalVector());
}

MatrixOfElements operator-(const MatrixOfElements& a, const MatrixOfElements& b) {
  check_same_shape(a, b, "-");
  return like(a, a.getInternalVector() - b.getInternalVector());
}

MatrixOfElements operator*(const MatrixOfElements& a, const MatrixOfElements& b) {
  if (a.getInternalVector().size() == 1)
    return like(b, b.getInternalVector() * a.getInternalVector());
  if (b.getInternalVector().size() == 1)
    return like(a, a.getInternalVector() * b.getInternalVector());
  return product(a, b);
}

VectorOfElements operator*(const VectorOfElements& a, const MatrixOfElements& b) {
  return product(generateME(a), b).getInternalVector();
}
VectorOfElements operator*(const MatrixOfElements& a, const VectorOfElements& b) {
  return product(a, transpose(generateME(b))).getInternalVector();
}
MatrixOfElements operator/(const MatrixOfElements& a, const VectorOfElements& divisor) {
  return like(a, a.getInternalVector() / divisor);
}
MatrixOfElements elementProduct(const VectorOfElements& a, const VectorOfElements& b) {
  return product(transpose(generateME(a)), generateME(b));
}

MatrixOfElements transpose(const MatrixOfElements& a) {
  return tabulate(a.getNColumns(), a.getNRows(),
                  [&](unsigned int r, unsigned int c) { return a.getVE(c, r); });
}

MatrixOfElements replaceRow(const MatrixOfElements& a, const VectorOfElements& values,
                            unsigned int row) {
  MatrixOfElements result = a;
  result.setRow(row, values);
  return result;
}

MatrixOfElements replaceColumn(const MatrixOfElements& a, const VectorOfElements& values,
                               unsigned int column) {
  return transpose(replaceRow(transpose(a), values, column));
}

VectorOfElements trace(const MatrixOfElements& a) { return sumOfElements(getDiagonal(a)); }

// The sum starts from a double, which is also the type that the result reports.
VectorOfElements trace(const MatrixOfElements& a, const MatrixOfElements& b) {
  return generateVEConstant(0.0) + trace(product(a, b));
}

VectorOfElements getDiagonal(const MatrixOfElements& a) {
  VectorOfElements result;
  for (unsigned int i = 0, side = side_of(a, "the diagonal"); i < side; ++i)
    result << a.getVE(i, i);
  return result;
}

VectorOfElements getOffDiagonalUp(const MatrixOfElements& a) {
  VectorOfElements result;
  for (unsigned int r = 0, side = side_of(a, "getOffDiagonalUp"); r < side; ++r)
    result << subVE(row_of(a, r), r + 1, side - 1);
  return result;
}

VectorOfElements det(const MatrixOfElements& a) {
  const unsigned int side = side_of(a, "det");
  if (side > max_expansion)
    fail("det takes at most {0} x {0}, not {1}", max_expansion, shape_of(a));
  if (side <= 1) return side == 0 ? generateVEConstant(1) : a.getInternalVector();
  VectorOfElements cofactors;
  for (unsigned int c = 0; c < side; ++c) cofactors << cofactor(a, 0, c);
  return row_of(a, 0) * cofactors;
}

MatrixOfElements generateMatrixCofactors(const MatrixOfElements& a) {
  const unsigned int side = side_of(a, "generateMatrixCofactors");
  return tabulate(side, side, [&](unsigned int r, unsigned int c) { return cofactor(a, r, c); });
}

VectorOfElements solveSystem(const MatrixOfElements& a, const VectorOfElements& b) {
  return numerators(a, b) / det(a);
}

std::vector<Element> gcSolveSystem(const MatrixOfElements& a, const VectorOfElements& b,
                                   const VectorOfElements& x) {
  return store_quotients(x, numerators(a, b), a);
}

std::vector<Element> gcMatrixInversion(const MatrixOfElements& a, MatrixOfElements& inverse) {
  check_same_shape(a, inverse, "gcMatrixInversion");
  return store_quotients(inverse.getInternalVector(),
                         transpose(generateMatrixCofactors(a)).getInternalVector(), a);
}

std::vector<Element> gcSolveSystemCG(const MatrixOfElements& a, const VectorOfElements& b,
                                     const VectorOfElements& x) {
  const unsigned int side = side_of(a, "gcSolveSystemCG");
  check_length(a, b, side, "gcSolveSystemCG");
  const TypeID type = getElementType(x);
  const auto variables = [&](unsigned int count) { return generateVEPrivateVariable(count, type); };
  // A system that is solved early leaves 0 / 0.
  const auto ratio = [&](const VectorOfElements& top, const VectorOfElements& bottom) {
    return select(top / bottom, top != 0, type);
  };
  const VectorOfElements guess = variables(side), residual = variables(side),
                         direction = variables(side), image = variables(side);
  const VectorOfElements step = variables(1), before = variables(1);

  std::vector<Element> statements;
  statements << (guess = b) << (residual = b - a * guess) << (direction = residual);
  for (unsigned int pass = 0; pass < side; ++pass) {
    statements << (image = a * direction) << (before = l2(residual))
               << (step = ratio(before, direction * image)) << (guess += direction * step)
               << (residual -= image * step) << (step = ratio(l2(residual), before))
               << (direction = residual + direction * step);
  }
  return statements << (x = guess);
}

}  // namespace acl
