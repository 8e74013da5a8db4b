// With fma on, equal products still cancel.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "support/checks.hpp"

namespace heddle::test {
namespace {

using Real = Expr<float>;

TEST(Cancellation, OfEqualProductsIsExact) {
  constexpr int n = 1000;
  Array<float> a(device(), n), b(device(), n);
  a = 0.1F * cast<float>(a.index(0));
  b = a;
  const Scalar<float> tenth(device(), 0.1F);
  const std::vector<float> zeros(n);
  const auto differences = [&](const Real& x, const Real& y) {
    return std::vector<Real>{
        sqrt(x * x - y * y),
        x * x + -y * y,
        0.3 * x - 0.3 * y,
        tenth * x + -0.1F * y,
        (x * x + y * x) - (x * y + y * y),
        (1 + x * y) - (1 + y * x),
        (2 * x) * (2 * x) - 4 * x * y,
        abs(x * y) + -x * y,
        x * x / 2 - 0.5 * y * y,
        sqrt(pow(x, 2) - y * y),
        (x * y + 0.3 * x * x) - (0.3 * x * x + x * y),
        -2e6 * x + 1e6 * (x + y),
        min(x * 0.7 - floor(x * 0.7), 0),
        cross(vec(x, 3 * x), vec(y, 3 * y)) - cross(vec(y, 3 * y), vec(x, 3 * x))};
  };
  Checks::run([&](Checks& check) {
    for (const Real& each : differences(a, b)) check(abs(each), zeros);
    Array<float>& by_item = check.output(zeros);
    for_each(n, [&](Index i) {
      for (const Real& each : differences(a[i], b[i])) by_item[i] += abs(each);
    });
  });
  Real all;
  for (const Real& each : differences(a, b)) all = all + abs(each);
  EXPECT_EQ(max(all).get(), 0);
}

TEST(Cancellation, OfASquareThatTheHostHasTaken) {
  Array<float> a(device(), 1);
  for (const float radius : {0.1F, 0.3F, 0.7F, 1.1F}) {
    a = radius;
    a = sqrt(radius * radius - a * a);
    EXPECT_EQ(a.read()[0], 0) << radius;
  }
}

TEST(Cancellation, LeavesAUniformFieldAtRest) {
  Field<float, 3> u(device(), {5, 4, 3}, Boundary::periodic()), v = u.clone(), change = u.clone();
  const auto body = [&] {
    const Real flux = u * v, other = 0.3 * u;
    change = abs(flux(1, 0, 0) - flux) + abs(flux - flux(-1, 0, 0)) +
             abs(flux(1, 0, 0) - flux + other(0, 1, 0) - other) +
             abs((v + flux(1, 0, 0)) - (v + flux)) + abs(laplacian(u, 0.001)) +
             abs(laplacian(u, 0.001, 8)) + abs(laplacian(flux, {0.1, 0.2, 0.3}, 4)) +
             abs(derivative(flux, 0, 0.001, 6)) + abs(u(1, 0, 0) + u(0, 1, 0) + u(0, 0, 1) - 3 * u);
  };
  const Program program(body);
  for (const float value : {293.15F, 0.1F, 1e5F / 3}) {
    u = value;
    v = 0.7;
    program.run();
    EXPECT_EQ(max(change).get(), 0) << value;
    body();
    EXPECT_EQ(max(change).get(), 0) << value;
  }
}

TEST(Cancellation, LeavesOtherProductsFused) {
  Field<float, 2> u(Device::offline(), {64, 64}, Boundary::periodic()), v(u.device(), {64, 64});
  const auto count_in = [&](const std::function<Real()>& value) {
    const std::string text =
        Program([&] { v = value(); }, {.vector_width = 1, .march = 1}).source();
    int count = 0;
    for (auto at = text.find("fma("); at != std::string::npos; at = text.find("fma(", at + 1))
      ++count;
    return count;
  };
  const auto ring = [&] { return u(1, 0) + u(-1, 0) + u(0, 1) + u(0, -1); };
  EXPECT_EQ(count_in([&] { return u * v - u; }), 1);
  EXPECT_NE(
      Program([&] { v = 0.6 * u + 0.1 * ring(); }, {.vector_width = 1}).source().find("fma(0.1f"),
      std::string::npos);
  EXPECT_EQ(count_in([&] { return 0.6 * u + 0.1 * ring(); }), 1);
  EXPECT_EQ(count_in([&] { return u + 0.1 * (ring() - 4 * u); }), 2);
  EXPECT_EQ(count_in([&] { return v - 1.5 * (u * u) + u * (3 + 4.5 * u); }), 3);
  EXPECT_EQ(count_in([&] { return ((0.1 * u + 0.2) * u + 0.3) * u + 0.4; }), 3);
}

}  // namespace
}  // namespace heddle::test
