// The element types, and the handles that the other headers share.
#ifndef ACLTYPES_H  // see detail/precedence.h
#define ACLTYPES_H
#define HEDDLE_ACL

#include <cstdint>
#include <memory>

namespace cl {
class CommandQueue;
class Kernel;
}  // namespace cl

namespace acl {

enum Extension {
  CL_KHR_FP64,
  CL_KHR_INT64_BASE_ATOMICS,
  CL_KHR_INT64_EXTENDED_ATOMICS,
  CL_KHR_GL_SHARING
};

enum TypeID { TYPE_INT, TYPE_UINT, TYPE_FLOAT, TYPE_DOUBLE, TYPE_LONG };

class ElementBase;
class MemBlock;
using Element = std::shared_ptr<ElementBase>;
using ElementData = std::shared_ptr<MemBlock>;
using CommandQueue = std::shared_ptr<cl::CommandQueue>;

namespace detail {

/// As a default argument, the caller's place in the source.
struct Site {
  explicit Site(const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : file(file), line(line) {}
  const char* file;
  int line;
};

template <TypeID Id>
using TypeTag = std::integral_constant<TypeID, Id>;

template <typename T>
struct IdOf {
  static_assert(sizeof(T) == 0, "acl: an element is cl_int, cl_uint, cl_long, float or double");
};
// clang-format off
template <> struct IdOf<std::int32_t> : TypeTag<TYPE_INT> {};
template <> struct IdOf<std::uint32_t> : TypeTag<TYPE_UINT> {};
template <> struct IdOf<float> : TypeTag<TYPE_FLOAT> {};
template <> struct IdOf<double> : TypeTag<TYPE_DOUBLE> {};
template <> struct IdOf<std::int64_t> : TypeTag<TYPE_LONG> {};
// clang-format on

}  // namespace detail

template <typename T>
constexpr TypeID typeToTypeID() {
  return detail::IdOf<typename std::remove_cv<T>::type>::value;
}

}  // namespace acl

#endif
