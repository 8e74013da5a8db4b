// Files of fields that live in a Domain.
#include "scratch.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class DomainFiles : public Scratch {
 protected:
  Domain<2> box{Axis::stretched({0, 1, 3}), Axis(1, 2, 4)};
  Field<float, 2> u{device(), box.faces(0), Boundary::dirichlet(1)}, p{device(), box.cells()};
};

TEST_F(DomainFiles, LoadingKeepsThePlaceAndTheRules) {
  u = 5;
  save_npy(path("u.npy"), u);
  EXPECT_THAT((load_npy<float, 2>(device(), path("u.npy")).read()), ElementsAre(1, 5, 1));
  const auto check_after = [&](const auto& load) {
    u.write({0, 0, 0});
    load();
    p = difference(u, 0);
    EXPECT_THAT(p.read(), ElementsAre(4, -2));
  };
  check_after([&] { load_npy(path("u.npy"), u); });
  check_after([&] { u = load_npy<float, 2>(device(), path("u.npy")); });
  EXPECT_TRUE(throws_with([&] { load_npy(path("u.npy"), p); }, "(1, 3)"));
#ifdef HEDDLE_HAS_HDF5
  save_checkpoint(path("u.h5"), 1, {{"u", u}});
  check_after([&] { load_checkpoint(path("u.h5"), {{"u", u}}); });
#endif
}

TEST_F(DomainFiles, AnImageOfEqualCellsHasTheirGeometry) {
  const Field<float, 2> v(device(), Domain(Axis(2, 1, 2), Axis(4, 0, 8)).faces(1));
  save_vti(path("v.vti"), {{"v", v}});
  EXPECT_THAT(contents("v.vti"), HasSubstr(R"(Origin="1.25 0 0" Spacing="0.5 2 1")"));
}

TEST_F(DomainFiles, RefuseWhatTheFormatCannotHold) {
  const Field<float, 2> plain(device(), {2, 1});
  EXPECT_TRUE(throws_with([&] { save_vti(path("p.vti"), {{"p", p}}); }, "save_vtr"));
  EXPECT_TRUE(throws_with([&] { save_vtr(path("p.vti"), {{"p", p}}); }, ".vtr"));
  EXPECT_TRUE(throws_with([&] { save_vtr(path("p.vtr"), {{"p", plain}}); }, "no Domain"));
  const auto with_p = [&](const Field<float, 2>& other) {
    return [&] { save_vtr(path("p.vtr"), {{"p", p}, {"other", other}}); };
  };
  EXPECT_TRUE(throws_with(with_p(u), "places differ"));
  EXPECT_TRUE(throws_with(with_p(u.view({0, 0}, {2, 1})), "different points"));
  EXPECT_THAT(files(), ElementsAre());
}

}  // namespace
}  // namespace heddle::test
