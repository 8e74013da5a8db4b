#include <heddle/heddle.hpp>

namespace hd = heddle;

void use(hd::Array<float>& u, hd::Array<float>& v) {
  hd::rk4(std::tie(u, v), 0.1, [](auto a, auto b) { return std::tuple{b, -a}; });
#if CASE == 1  // expect: one value for each unknown
  hd::rk4(std::tie(u, v), 0.1, [](auto a, auto b) { return a + b; });
#elif CASE == 2  // expect: one Expr for each unknown
  hd::rk4(std::tie(u, v), 0.1, [](auto a) { return std::tuple{a, a}; });
#elif CASE == 3  // expect: the type of its unknown
  hd::rk4(u, 0.1, [](auto a) { return hd::vec(a, a); });
#endif
}
