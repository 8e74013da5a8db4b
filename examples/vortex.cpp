// The Taylor-Green vortex in a periodic box of side 2 pi, by a pseudo-spectral method. Products are
// taken in space, and derivatives and the projection in the spectrum.
#include <algorithm>
#include <cmath>
#include <heddle/heddle.hpp>

#include "support/csv.hpp"
#include "support/run.hpp"

namespace hd = heddle;
using Vec3 = hd::Vec<float, 3>;
using Vectors = hd::Field<Vec3, 3>;
using Vector = hd::Expr<Vec3>;

namespace {

struct Settings {
  int size = 32, steps = 0;
  double time = 10, reynolds = 1600;
};

void simulate(example::App& app, const Settings& s) {
  const int n = s.size, stride = std::max(1, n / 32);
  const int steps = s.steps > 0 ? s.steps : static_cast<int>(std::ceil(s.time * n / 1.6));
  const double dt = s.time / steps, viscosity = 1 / s.reynolds;
  const std::array<std::int64_t, 3> box{n, n, n}, half{n / 2 + 1, n, n};
  Vectors velocity(app.device(), box), vorticity(app.device(), box);
  Vectors re(app.device(), half), im(app.device(), half);  // the velocity's spectrum
  hd::Field<hd::Vec<hd::Complex<float>, 3>, 3> spectrum(app.device(), half);

  const auto wave = [&](int axis) {
    return hd::cast<float>(hd::select(2 * re.index(axis) > n, re.index(axis) - n, re.index(axis)));
  };
  const Vector k = hd::vec(wave(0), wave(1), wave(2));
  const auto to_space = [&](Vectors& field, const Vector& real, const Vector& imaginary) {
    for (int c = 0; c < 3; ++c) hd::inverse_real_fft(field.component(c), {real[c], imaginary[c]});
  };
  // What is left of a field without its divergence, and without the third of the waves that alias.
  const auto projected = [&](const Vector& field) {
    for (int c = 0; c < 3; ++c) hd::real_fft(spectrum.component(c), field[c]);
    const hd::Expr<hd::Vec<hd::Complex<float>, 3>> f = spectrum;
    const auto is_kept = 3 * hd::max(k[0], hd::max(hd::abs(k[1]), hd::abs(k[2]))) < n;
    const auto project = [&](const Vector& v) {
      return hd::select(is_kept, v - k * (hd::dot(k, v) / hd::max(hd::dot(k, k), 1)), Vector());
    };
    return std::pair{project({f[0].re, f[1].re, f[2].re}), project({f[0].im, f[1].im, f[2].im})};
  };
  const auto rate = [&](const Vector& real, const Vector& imaginary) {
    to_space(velocity, real, imaginary);
    to_space(vorticity, -hd::cross(k, imaginary), hd::cross(k, real));
    const auto [force_re, force_im] = projected(hd::cross(velocity, vorticity));
    const auto damping = viscosity * hd::dot(k, k);
    return std::tuple{force_re - damping * real, force_im - damping * imaginary};
  };
  // A wave's share of the mean energy. Those with k[0] > 0 count for their opposites too.
  const auto energy = [&] {
    return hd::select(k[0] > 0, 1.f, 0.5f) * (hd::dot(re, re) + hd::dot(im, im)) / std::pow(n, 6);
  };
  const auto dissipation = [&] { return 2 * viscosity * hd::dot(k, k) * energy(); };

  const auto x = [&](int axis) { return hd::cast<float>(velocity.index(axis)) * (2.0 / n); };
  velocity = {hd::sinpi(x(0)) * hd::cospi(x(1)) * hd::cospi(x(2)),
              -hd::cospi(x(0)) * hd::sinpi(x(1)) * hd::cospi(x(2)), 0};
  std::tie(re, im) = projected(velocity);

  const int samples = (steps + stride - 1) / stride;
  hd::Array<float> energies(app.device(), samples), dissipations(app.device(), samples);
  hd::Program step([&] {
    hd::every(stride, [&] {
      hd::probe(energies, hd::sum(energy()));
      hd::probe(dissipations, hd::sum(dissipation()));
    });
    hd::rk4(std::tie(re, im), dt, rate);
  });
  example::Run run(
      app, step, [&] { return energy() < 1; }, steps);
  run.finish(velocity.size());

  example::Rows rows;
  const std::vector<float> left = energies.read(), lost = dissipations.read();
  for (int i = 0; i < samples; ++i) rows.push_back({i * stride * dt, left[i], lost[i]});
  rows.push_back({s.time, hd::sum(energy()).get(), hd::sum(dissipation()).get()});
  example::write_csv(app.output("energy.csv"), "t,energy,dissipation", rows);
  const example::Row peak = std::ranges::max(rows, {}, [](const auto& row) { return row[2]; });
  fmt::print("Peak dissipation: {:.5f} at t = {:.2f}\n", peak[2], peak[0]);

  to_space(vorticity, -hd::cross(k, im), hd::cross(k, re));
  hd::Field<float, 2> face(app.device(), {n, n});
  face = hd::norm(vorticity.slice(0, 0));
  app.draw(face, "vorticity", {.low = 0});
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("vortex", "Lets the Taylor-Green vortex decay into turbulence.");
  app.option("--size", s.size, 4, 2048, "Cells along an edge; 256 resolve Re 1600");
  app.option("--time", s.time, 1e-6, 1e3, "The time to run to");
  app.steps_option(s.steps, "Time steps (default: enough to be stable)");
  app.option("--re", s.reynolds, 100, 1e9, "Reynolds number");
  return app.main(argc, argv, [&] { simulate(app, s); });
}
