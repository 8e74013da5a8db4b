// Shared values, in the cases that the random solvers do not draw.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "support/device.hpp"
#include "support/text.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

TEST(SharedValues, LeaveAProductToTheFmaOfALaterStatement) {
  Array<float> u(device(), std::vector<float>{1, 4, 9}, Boundary::periodic()), most(device(), 3),
      other(device(), 3);
  Array<float> total(device(), std::vector<float>{100, 200, 300});
  const Program step([&] {
    const Expr<float> product = floor(sqrt(u) + 1 / (u + 8)) * u, next = product(1);
    most = max(next, max(product, product(-1)));
    swap(most, other);
    total += next;
  });
  step.run();
  EXPECT_EQ(total.read(), (std::vector<float>{108, 227, 301}));
}

TEST(SharedValues, OfVeryManyFieldsAreComputedOnce) {
  constexpr int count = 140;
  std::vector<Array<int>> species;
  species.reserve(count);
  for (int k = 0; k < count; ++k) species.emplace_back(device(), counting(2, k));
  const Program step([&] {
    Expr<int> total;
    for (const Array<int>& each : species) total = total + each;
    for (Array<int>& each : species) each = 1000 * each + total;
  });
  EXPECT_LT(kernel_count(step.source()), 20);
  step.run();
  for (const int k : {0, count - 1})
    EXPECT_EQ(species[k].read()[1], 1000 * (k + 1) + count * (count + 1) / 2);
}

}  // namespace
}  // namespace heddle::test
