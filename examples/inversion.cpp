// Full-waveform inversion: sound from a ring of shots crosses a hidden body, and the
// traces at receivers all round are enough to find it. Lengths are in cells, and times in steps.
#include <fmt/core.h>

#include <cmath>
#include <deque>
#include <heddle/heddle.hpp>
#include <numbers>

#include "support/csv.hpp"
#include "support/run.hpp"

namespace hd = heddle;
using Map = hd::Field<float, 2>;
using Real = hd::Expr<float>;

namespace {

constexpr int shots = 6, receivers = 32;
constexpr double usual_speed = 0.5;

struct Settings {
  int size = 96, rounds = 40, megabytes = 0;
};

// Evenly round a circle, with the shot along z.
std::array<double, 3> on_ring(int n, double turn, int shot) {
  const double angle = 2 * std::numbers::pi * turn;
  return {n * (0.5 + 0.36 * std::cos(angle)), n * (0.5 + 0.36 * std::sin(angle)), 1.0 * shot};
}

// Limited-memory BFGS. `evaluate` sets the gradient at `x`, and returns the misfit.
example::Rows minimise(Map& x, Map& gradient, int rounds, const std::function<float()>& evaluate) {
  const auto dot = [](const Map& a, const Map& b) { return hd::sum(a * b).get(); };
  std::deque<std::pair<Map, Map>> changes;  // of x and of the gradient, the latest first
  example::Rows misfits{{0, evaluate()}};
  for (int round = 1; round <= rounds; ++round) {
    Map way = gradient.clone(), before = gradient.clone();
    std::vector<float> shares;
    for (const auto& [s, y] : changes) way -= shares.emplace_back(dot(s, way) / dot(s, y)) * y;
    way *= changes.empty() ? 0.01F / hd::max(hd::abs(way)).get()
                           : dot(changes[0].first, changes[0].second) /
                                 dot(changes[0].second, changes[0].second);
    for (std::size_t k = changes.size(); k-- > 0;) {
      const auto& [s, y] = changes[k];
      way += (shares[k] - dot(y, way) / dot(s, y)) * s;
    }
    x -= way;
    float misfit = evaluate();
    for (int cut = 0; cut < 8 && !(misfit < misfits.back()[1]); ++cut, misfit = evaluate()) {
      way *= 0.5F;
      x += way;
    }
    misfits.push_back({1.0 * round, misfit});
    before -= gradient;
    if (dot(way, before) > 0) changes.emplace_front(std::move(way), std::move(before));
    if (changes.size() > 8) changes.pop_back();
  }
  return misfits;
}

void invert(example::App& app, const Settings& s) {
  const hd::Device& device = app.device();
  const int n = s.size, steps = 5 * n / 2;
  std::vector<std::array<double, 3>> from, to;
  for (int shot = 0; shot < shots; ++shot) {
    from.push_back(on_ring(n, 1.0 * shot / shots, shot));
    for (int k = 0; k < receivers; ++k) to.push_back(on_ring(n, (k + 0.5) / receivers, shot));
  }
  const hd::Points<3> sources(device, from), stations(device, to);
  hd::Field<float, 3> p(device, {n, n, shots}, hd::Boundary::fixed(0)), earlier = p.clone();
  Map speed(device, {n, n}), gradient = speed.clone(), traces(device, {stations.size(), steps});
  speed.set_name("speed");
  const auto place = [&](const auto& field, int axis) {
    return hd::cast<float>(field.index(axis)) * (1.0 / n) - 0.5;
  };

  hd::Program step([&] {
    const Real c = speed.broadcast(p.shape(), {0, 1});
    const Real depth = hd::max(hd::max(hd::abs(place(p, 0)), hd::abs(place(p, 1))) * 10 - 4, 0);
    const Real fade = 25.0 / n * depth * depth;
    const Real curvature = p(-1, 0, 0) + p(1, 0, 0) + p(0, -1, 0) + p(0, 1, 0) - 4 * p;
    earlier = (2 * p - (1 - fade) * earlier + c * c * curvature) / (1 + fade);
    hd::swap(p, earlier);
    const Real phase = 10.0 / n * hd::cast<float>(hd::step_index()) - 3.5;
    hd::inject(p, sources, (1 - 2 * phase * phase) * hd::exp(-phase * phase));
    hd::probe(traces, p, stations);
  });
  const auto start = [&] {
    p = 0;
    earlier = 0;
    step.set_steps_run(0);
  };

  const Real x = place(speed, 0), y = place(speed, 1);
  const auto blob = [](const Real& distance) { return 0.5 - 0.5 * hd::tanh(60 * distance); };
  speed = usual_speed * (1 + 0.12 * blob(hd::hypot(x + 0.08, y - 0.06) - 0.12) -
                         0.1 * blob(hd::max(hd::abs(x - 0.12), hd::abs(y + 0.1)) - 0.07));
  Map both(device, {2 * n, n});
  both.view({0, 0}, {n, n}) = speed;
  app.show_kernels(step);
  step.run(steps);
  const Map data = traces.clone();

  const hd::Adjoint adjoint(step, [&] { return hd::sum((traces - data) * (traces - data)); },
                            {{speed, gradient}}, {.memory_bytes = std::int64_t{s.megabytes} << 20});
  speed = usual_speed;
  const example::Rows misfits = minimise(speed, gradient, s.rounds, [&] {
    start();
    const float misfit = adjoint.run(steps).get();
    gradient *= blob(hd::hypot(x, y) - 0.3);  // the ground at the instruments is known
    return misfit;
  });
  fmt::print("Steps: {}\nMisfit over its first value: {:.3g}\n", s.rounds,
             misfits.back()[1] / misfits[0][1]);
  example::write_csv(app.output("misfit.csv"), "round,misfit", misfits);
  both.view({n, 0}, {2 * n, n}) = speed;
  hd::save_npy(app.output("inversion.npy"), both);
  app.draw(both, "speed", {.colours = hd::Colours::diverging, .low = 0.43, .high = 0.57});
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("inversion", "Finds a hidden body from traces, and draws the truth beside it.");
  app.option("--size", s.size, 24, 4096, "Cells along an edge");
  app.steps_option(s.rounds, "Rounds of the optimiser");
  app.option("--memory", s.megabytes, 0, 1 << 24, "MiB for the gradient, or 0 for what is free");
  return app.main(argc, argv, [&] { invert(app, s); });
}
