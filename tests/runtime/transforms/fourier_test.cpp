// Plans take long to build, so most cases share one shape.
#include <heddle/export.hpp>

#include "direct_sums.hpp"
#include "support/errors.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

using Fourier = WithTransforms;
using ComplexPlane = Field<Complex<float>, 2>;
constexpr std::array<std::int64_t, 2> plane{6, 5}, half_plane{4, 5};

template <class T, int N>
void check_complex(const std::array<std::int64_t, N>& shape) {
  SCOPED_TRACE(testing::PrintToString(shape));
  Field<Complex<T>, N> u(device(), shape), spectrum(device(), shape);
  const Waves values = fill_at_random(u);
  fft(spectrum, u);
  EXPECT_TRUE(are_close<T>(waves_of(spectrum), direct_fft(values, shape)));
  inverse_fft(spectrum, u);
  EXPECT_TRUE(are_close<T>(waves_of(spectrum), direct_inverse_fft(values, shape)));
  EXPECT_EQ(waves_of(u), values);
}

/// The inverse gets a spectrum that nothing real has, of which NumPy takes the real part.
template <class T, int N>
void check_real(const std::array<std::int64_t, N>& shape) {
  SCOPED_TRACE(testing::PrintToString(shape));
  auto half = shape;
  const std::int64_t n = shape[0], stored = half[0] = n / 2 + 1;
  Field<T, N> u(device(), shape);
  Field<Complex<T>, N> spectrum(device(), half);
  const Waves values = fill_at_random(u), whole = direct_fft(values, shape);
  real_fft(spectrum, u);
  Waves expected;
  for (std::int64_t at = 0; at < u.size(); ++at) {
    if (at % n < stored) expected.push_back(whole[at]);
  }
  EXPECT_TRUE(are_close<T>(waves_of(spectrum), expected));
  EXPECT_EQ(waves_of(u), values);

  const Waves any = fill_at_random(spectrum);
  inverse_real_fft(u, spectrum);
  expected.assign(u.size(), 0);
  for (std::int64_t at = 0; at < spectrum.size(); ++at)
    expected[at / stored * n + at % stored] = any[at] * (2 * (at % stored) % n == 0 ? 1.0 : 2.0);
  expected = direct_inverse_fft(expected, shape);
  for (Wave& cell : expected) cell = cell.real();
  EXPECT_TRUE(are_close<T>(waves_of(u), expected));
  EXPECT_EQ(waves_of(spectrum), any);
}

TEST_F(Fourier, IsTheDirectSum) {
  check_complex<float, 2>(plane);
  check_complex<float, 3>({1, 6, 5});
  check_complex<float, 2>({1, 1});
}

TEST_F(Fourier, TakesAPrimeInDouble) {
  SKIP_WITHOUT_DOUBLE();
  check_complex<double, 1>({101});
}

TEST_F(Fourier, OfRealValuesIsHalfTheDirectSum) {
  check_real<float, 2>(plane);
  check_real<float, 3>({1, 6, 5});
}

TEST_F(Fourier, TakesManySizes) {
  SKIP_UNLESS_FULL();
  SKIP_WITHOUT_DOUBLE();
  check_real<float, 1>({1});
  check_real<float, 1>({2});
  check_real<double, 1>({1009});
  check_real<double, 2>({67, 19});
  check_real<float, 3>({34, 3, 23});
  check_real<float, 3>({2, 1, 7});
  check_complex<float, 1>({4099});
  check_complex<double, 2>({131, 26});
  check_complex<float, 3>({17, 9, 22});
  check_complex<double, 3>({16, 32, 8});
}

// Rows that no group's local memory holds.
TEST_F(Fourier, FindsOneWaveInLongRows) {
  SKIP_UNLESS_FULL();
  for (const std::int64_t n : {262144, 177147, 100003}) {
    Field<float, 2> u(device(), {n, 3}), back(device(), {n, 3});
    ComplexPlane spectrum(device(), {n / 2 + 1, 3});
    const Index turns = (u.index(0) * 1234 * 3 + u.index(1) * n) % (3 * n);
    u = sinpi(cast<float>(turns) * (2.0 / 3 / double(n)));
    real_fft(spectrum, u);
    Waves expected(spectrum.size());
    expected[n / 2 + 1 + 1234] = {0, -1.5 * double(n)};
    EXPECT_TRUE(are_close(waves_of(spectrum), expected)) << n;
    inverse_real_fft(back, spectrum);
    EXPECT_TRUE(are_close(waves_of(back), waves_of(u), 1e-5)) << n;
  }
}

TEST_F(Fourier, TakesAnyStorageAndLayout) {
  for (const auto& [storage, layout] : {std::pair(Storage::interleaved, Layout::dense()),
                                        std::pair(Storage::interleaved, Layout::padded()),
                                        std::pair(Storage::by_component, Layout::aligned()),
                                        std::pair(Storage::by_component, Layout::blocked(5))}) {
    ComplexPlane u(device(), plane, {}, storage, layout), v(device(), plane, {}, storage, layout);
    const Waves values = fill_at_random(u);
    fft(v, u);
    EXPECT_TRUE(are_close(waves_of(v), direct_fft(values, plane)));
    inverse_fft(v, v);
    EXPECT_TRUE(are_close(waves_of(v), values));
  }
}

TEST_F(Fourier, WritesOnlyTheCellsOfAView) {
  for (const Storage storage : {Storage::by_component, Storage::interleaved}) {
    ComplexPlane whole(device(), {13, 6}, {}, storage), other(device(), {7, 7}, {}, storage);
    const auto result = [&] { return whole.view({1, 1}, {13, 6}, {2, 1}); };
    const auto check_from = [&](const ComplexPlane& input) {
      Waves expected = fill_at_random(whole);
      const Waves spectrum = direct_fft(waves_of(input), plane);
      for (int at = 0; at < 30; ++at) expected[13 * (1 + at / 6) + 1 + 2 * (at % 6)] = spectrum[at];
      fft(result(), input);
      EXPECT_TRUE(are_close(waves_of(whole), expected));
    };
    fill_at_random(other, 2);
    check_from(other.view({1, 2}, {7, 7}));
    check_from(whole.view({0, 0}, {6, 5}));
  }
}

TEST_F(Fourier, TakesAnyExpression) {
  Field<float, 2> u(device(), plane, Boundary::periodic()), stored(device(), plane);
  ComplexPlane spectrum(device(), plane);
  fill_at_random(u);
  stored = u(1, 0) * u;
  fft(spectrum, u(1, 0) * u);
  EXPECT_TRUE(are_close(waves_of(spectrum), direct_fft(waves_of(stored), plane)));
  fft(spectrum, {0, 2});
  EXPECT_TRUE(are_close(waves_of(spectrum), direct_fft(Waves(30, {0, 2}), plane)));
}

TEST_F(Fourier, RunsInAProgramWithSwaps) {
  ComplexPlane u(device(), plane), v(device(), plane), half(device(), half_plane);
  Field<float, 2> real(device(), plane);
  Waves expected = fill_at_random(u), doubled = fill_at_random(real);
  const Program step([&] {
    const Expr<Complex<float>> before = u;
    fft(v, u);
    u = 0;
    inverse_fft(u, before);
    v = 0.1 * v + u;
    swap(u, v);
    real_fft(half, real);
    inverse_real_fft(real, 2 * half);
  });
  step.run(3);
  for (int round = 0; round < 3; ++round) {
    const Waves forward = direct_fft(expected, plane);
    expected = direct_inverse_fft(expected, plane);
    for (int at = 0; at < 30; ++at) expected[at] += 0.1 * forward[at], doubled[at] *= 2;
  }
  EXPECT_TRUE(are_close(waves_of(u), expected));
  EXPECT_TRUE(are_close(waves_of(real), doubled));
}

TEST_F(Fourier, SharesItsWorkFieldsWithinAProgram) {
  Field<float, 2> u(device(), plane);
  const ComplexPlane half(device(), half_plane);
  const auto bytes_for = [&](int transforms) {
    const Program step([&] {
      for (int k = 0; k < transforms; ++k) inverse_real_fft(u, half);
    });
    return device().allocated_bytes();
  };
  const std::int64_t for_one = bytes_for(1);
  EXPECT_LE(bytes_for(100), for_one);
}

TEST_F(Fourier, RefusesWrongShapesAndLosesNothing) {
  ComplexPlane spectrum(device(), plane), small(device(), half_plane), empty(device(), {0, 5});
  Field<float, 2> u(device(), plane), narrow(device(), {5, 5});
  const Waves values = fill_at_random(spectrum);
  const char* here = "fourier_test.cpp:";
  EXPECT_TRUE(throws_with([&] { fft(spectrum, small); }, "fft", "6 x 5", "4 x 5", here));
  EXPECT_TRUE(throws_with([&] { real_fft(spectrum, u); }, "real_fft", "gives 4 x 5", here));
  EXPECT_TRUE(throws_with([&] { real_fft(spectrum, 1); }, "real_fft", "a field in it", here));
  EXPECT_TRUE(throws_with([&] { inverse_real_fft(narrow, small); }, "3 x 5", "4 x 5", here));
  EXPECT_TRUE(throws_with([&] { for_each(1, [&](Index) { fft(spectrum, 0); }); }, "for_each"));
  fft(empty, empty);
  EXPECT_EQ(waves_of(spectrum), values);
}

TEST_F(Fourier, RefusesAnExpressionWhoseFieldHasChanged) {
  ComplexPlane u(device(), plane), v(device(), plane);
  const Expr<Complex<float>> old_u = u, old_v = v;
  fft(v, u);
  EXPECT_TRUE(throws_with([&] { u = old_v; }, "changed"));
  u = 1;
  EXPECT_TRUE(throws_with([&] { fft(v, old_u); }, "changed"));
}

TEST(FourierOffline, IsRefusedByAnFpgaAndAnExport) {
  Array<Complex<float>> on_fpga(Device::offline(DeviceKind::fpga), 8), u(Device::offline(), 8);
  EXPECT_TRUE(throws_with([&] { inverse_fft(on_fpga, on_fpga); }, "inverse_fft", "FPGA"));
  const Program step([&] { fft(u, 2 * u); });
  EXPECT_NE(step.source().find("__kernel"), std::string::npos);
  EXPECT_TRUE(throws_with([&] { export_program(step, testing::TempDir() + "fft"); }, "fft"));
}

}  // namespace
}  // namespace heddle::test
