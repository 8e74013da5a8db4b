// A vector of numbers. ASL's own header takes its place if it is on the include path.
#pragma once
#pragma GCC system_header

#if __has_include_next(<math/aslVectorsDynamicLength.h>)
#include <acl/detail/precedence.h>
#include_next <math/aslVectorsDynamicLength.h>
#else

#include <aslUtilities.h>

namespace asl {

template <typename T = double>
class AVec {
 public:
  AVec() : AVec(1) {}
  explicit AVec(unsigned int size, T value = T()) : values_(size, value) {}
  template <typename U>
  explicit AVec(const AVec<U>& other) {
    for (unsigned int i = 0; i < other.getSize(); ++i) values_.push_back(static_cast<T>(other[i]));
  }
  AVec(const AVec&) = default;
  /// Kernels point at the components, so those stay where they are unless the size changes.
  AVec& operator=(const AVec& other) {
    resize(other.getSize());
    for (unsigned int i = 0; i < getSize(); ++i) values_[i] = other[i];
    return *this;
  }

  unsigned int getSize() const { return static_cast<unsigned int>(values_.size()); }
  void resize(unsigned int size) { values_.resize(size); }
  T& operator[](unsigned int i) { return values_[i]; }
  const T& operator[](unsigned int i) const { return values_[i]; }

  friend bool operator==(const AVec& a, const AVec& b) { return a.values_ == b.values_; }
  friend bool operator!=(const AVec& a, const AVec& b) { return a.values_ != b.values_; }
  friend std::ostream& operator<<(std::ostream& stream, const AVec& a) {
    for (const T& value : a.values_) stream << value << ' ';
    return stream;
  }

 private:
  std::vector<T> values_;
};

template <typename T>
unsigned int nD(const AVec<T>& a) {
  return a.getSize();
}

template <typename T, typename... Rest>
AVec<T> makeAVec(T first, Rest... rest) {
  AVec<T> result(1 + sizeof...(Rest));
  unsigned int next = 0;
  for (const T& value : {first, rest...}) result[next++] = value;
  return result;
}

}  // namespace asl

#endif
