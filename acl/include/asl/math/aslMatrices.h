// A matrix of numbers. ASL's own header takes its place if it is on the include path.
#pragma once
#pragma GCC system_header

#if __has_include_next(<math/aslMatrices.h>)
#include <acl/detail/precedence.h>
#include_next <math/aslMatrices.h>
#else

#include <math/aslVectors.h>

namespace asl {

template <typename T = double>
class AMatr {
 public:
  AMatr() : AMatr(0, 0) {}
  AMatr(unsigned int rows, unsigned int columns)
      : rows_(rows), columns_(columns), entries_(rows * columns) {}

  unsigned int getNRow() const { return rows_; }
  unsigned int getNCol() const { return columns_; }
  T& operator()(unsigned int row, unsigned int column) { return entries_[row * columns_ + column]; }
  const T& operator()(unsigned int row, unsigned int column) const {
    return entries_[row * columns_ + column];
  }
  /// Row by row.
  AVec<T>& getInternalVec() { return entries_; }
  const AVec<T>& getInternalVec() const { return entries_; }

 private:
  unsigned int rows_;
  unsigned int columns_;
  AVec<T> entries_;
};

/// A matrix with these rows.
template <typename T, typename... Rest>
AMatr<T> makeAMatr(const AVec<T>& first, const Rest&... rest) {
  AMatr<T> result(1 + sizeof...(Rest), first.getSize());
  unsigned int next = 0;
  for (const AVec<T>& row : {first, rest...}) {
    if (row.getSize() != first.getSize()) {
      errorMessage("makeAMatr has rows of " + numToStr(first.getSize()) + " and " +
                   numToStr(row.getSize()));
    }
    for (unsigned int i = 0; i < row.getSize(); ++i) result.getInternalVec()[next++] = row[i];
  }
  return result;
}

}  // namespace asl

#endif
