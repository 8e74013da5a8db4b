// Fields in a Domain, and rules that read other fields, give the same bits on ranks.
#include <gmock/gmock.h>

#include "../staggered/domains.hpp"
#include "job.hpp"
#include "support/full.hpp"

namespace heddle {
namespace {

std::vector<std::vector<float>> stir_a_box(const Device& device) {
  const Domain box(test::unit_axis(11, true), test::unit_axis(14, true));
  Scalar<float> t(device);
  Field<float, 2> heat(device, box.cells(), Boundary::neumann(1));
  Field<float, 2> v(device, box.faces(1), Boundary::slip());
  Field<float, 2> corners(device, box.nodes(), Boundary::robin(1, 2, 3));
  heat.set_boundary(1, Side::high, Boundary::dirichlet(t * position(heat, 0)));
  v.set_boundary(1, Side::low, Boundary::dirichlet(heat + t));
  heat = position(heat, 0) * position(heat, 1);
  Program([&] {
    v += 0.01 * difference(heat, 1, 4);
    corners += 1e-4 * laplacian(corners) + average(v, box.nodes());
    heat += 0.01 * (difference(v, 1, 4) + average(corners, box.cells()));
    t += 0.25;
  }).run(4);
  return {heat.read(), v.read(), corners.read()};
}

TEST(Staggered, AgreesWithOneDevice) {
  const auto expected = stir_a_box(test::device());
  EXPECT_GT(test::largest_of(expected[2]), 1);
  EXPECT_EQ(stir_a_box(test::distributed()), expected);
  if (test::is_full_run()) {
    EXPECT_EQ(stir_a_box(test::distributed({.ranks_along = {0, 1}})), expected);
  }
}

TEST(Staggered, AWallSeesWhatIsStoredBesideItAtOnce) {
  const auto assign_both = [](const Device& device) {
    const Domain box(test::unit_axis(11, true), test::unit_axis(14, true));
    Field<float, 2> heat(device, box.nodes()), v(device, box.nodes());
    v.set_boundary(1, Side::high, Boundary::dirichlet(2 * heat));
    const auto set = [](const Field<float, 2>& field, double value) {
      return detail::Assignment{detail::Inside::handle(field),
                                detail::make_constant(detail::Type::f32, detail::Number(value))};
    };
    detail::assign(std::array{set(heat, 3), set(v, 1)}, {});
    return v.read();
  };
  const std::vector<float> expected = assign_both(test::device());
  EXPECT_EQ(expected.back(), 6);
  EXPECT_EQ(assign_both(test::distributed()), expected);
}

}  // namespace
}  // namespace heddle
