// A transform is not shared out among ranks, and so is refused.
#include "job.hpp"
#include "support/errors.hpp"

namespace heddle {
namespace {

TEST(Transforms, AreRefusedByNameAndSendNothing) {
  const Device device = test::distributed();
  Field<Complex<float>, 2> spectrum(device, {12, 8});
  Field<float, 2> u(device, {12, 8});
  u = 3;
  const std::int64_t sent = mpi::traffic(device).bytes;
  EXPECT_TRUE(
      test::throws_with([&] { fft(spectrum, u); }, "fft", "distributed", "transforms.cpp:"));
  EXPECT_TRUE(test::throws_with([&] { Program([&] { sine_transform(u, u); }); }, "sine_transform"));
  EXPECT_EQ(mpi::traffic(device).bytes, sent);
  EXPECT_EQ(sum(u).get(), 3 * 96);
}

}  // namespace
}  // namespace heddle
