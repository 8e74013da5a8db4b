#include "runtime/io/numbers.hpp"

#include <cmath>
#include <limits>

#include "runtime/io/file.hpp"

namespace heddle::detail {
namespace {

template <class Action>
auto with_type(Type type, const Action& action) {
  switch (type) {
    case Type::boolean: return action(bool{});
    case Type::i8: return action(std::int8_t{});
    case Type::u8: return action(std::uint8_t{});
    case Type::i16: return action(std::int16_t{});
    case Type::u16: return action(std::uint16_t{});
    case Type::i32: return action(std::int32_t{});
    case Type::u32: return action(std::uint32_t{});
    case Type::i64: return action(std::int64_t{});
    case Type::u64: return action(std::uint64_t{});
    case Type::f16: return action(half{});
    case Type::f32: return action(float{});
    case Type::f64: break;
  }
  return action(double{});
}

}  // namespace

long double load_number(Type type, const char* bytes) {
  if (type == Type::boolean) return *bytes != 0;
  return with_type(type, [&]<class T>(T) -> long double { return value_at<T>(bytes); });
}

bool store_number(Type type, char* bytes, long double value) {
  return with_type(type, [&]<class T>(T result) {
    if constexpr (std::integral<T>) {
      using Limits = std::numeric_limits<T>;
      if (!(value >= Limits::min() && value <= Limits::max())) return false;
      result = static_cast<T>(value);
      if (static_cast<long double>(result) != value) return false;
    } else {
      result = static_cast<T>(value);
      if (std::isfinite(value) && !std::isfinite(static_cast<double>(result))) return false;
    }
    std::memcpy(bytes, &result, sizeof result);
    return true;
  });
}

}  // namespace heddle::detail
