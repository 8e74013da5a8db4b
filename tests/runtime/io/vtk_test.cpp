// In tests/io_exchange, VTK's own reader checks the values.
#include "runtime/io/scratch.hpp"

namespace heddle::test {
namespace {

using Vtk = Scratch;

TEST_F(Vtk, RefusesWhatNoImageHolds) {
  const auto u = counting<float, 2>({3, 2}), other = counting<float, 2>({2, 3});
  const auto refuses = [&](const FieldList& fields, const char* cause, const Geometry& at = {}) {
    return throws_with([&] { save_vti(path("u.vti"), fields, at); }, "u.vti", cause);
  };
  EXPECT_TRUE(refuses({}, "empty"));
  EXPECT_TRUE(refuses({{"u", u}, other}, "entry 2 of the list has no name"));
  EXPECT_TRUE(refuses({{"u", u}, {"u", u}}, "two entries"));
  EXPECT_TRUE(refuses({{"u", u}, {"v", other}}, "'v' has the extents (2, 3)"));
  EXPECT_TRUE(refuses({{"u", counting<float, 4>({2, 2, 2, 2})}}, "1 to 3 axes"));
  EXPECT_TRUE(refuses({{"u", Array<Tagged>(device(), 2)}}, "several types"));
  EXPECT_TRUE(refuses({{"bell\a", u}}, "control character"));
  EXPECT_TRUE(refuses({{"d\xe9j\xe0", u}}, "not UTF-8"));
  EXPECT_TRUE(refuses({{"u", u}}, "spacing 0", {.spacing = {1, 0, 1}}));
  EXPECT_THAT(files(), ::testing::IsEmpty());
}

TEST_F(Vtk, AStructOfOneTypeIsAVector) {
  const Array<Point> points(device(), std::vector<Point>{{1, {2, 3}}, {4, {5, 6}}});
  const Array<Vec<float, 3>> vectors(device(), std::vector<Vec<float, 3>>{{1, 2, 3}, {4, 5, 6}});
  save_vti(path("points.vti"), {{"u", points}});
  save_vti(path("vectors.vti"), {{"u", vectors}});
  EXPECT_EQ(contents("points.vti"), contents("vectors.vti"));
}

TEST_F(Vtk, AnExtensionOfAnotherFormatIsRefused) {
  const detail::Named u{"u", counting<float, 2>({3, 2})};
  for (const char* name : {"x.vtk", "x.vtu", "x.pvd", "x.vti.gz", "x.dat"})
    EXPECT_TRUE(throws_with([&] { save_vti(path(name), {u}); }, name, "in .vti", "vtk_test.cpp"));
  EXPECT_TRUE(throws_with([&] { append_pvd(path("x.vti"), 0, {u}); }, "in .pvd"));
  EXPECT_TRUE(throws_with([&] { save_npy(path("x.npz"), u); }, "in .npy"));
  EXPECT_TRUE(throws_with([&] { save_png(path("x.JPG"), u); }, "in .png"));
  save_vti(path("X.VTI"), {u});
  save_npy(path("x.dat"), u);
  EXPECT_THAT(files(), ::testing::ElementsAre("X.VTI", "x.dat"));
}

}  // namespace
}  // namespace heddle::test
