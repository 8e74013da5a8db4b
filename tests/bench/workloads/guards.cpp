// A solver whose subscripts come from data, against itself without guards.
#include <fmt/core.h>

#include "data.hpp"
#include "plain_gas.hpp"
#include "workload.hpp"

namespace bench {
namespace {

Row compare(Setup& setup, int n, Batches batches) {
  // Steps so short that the order of the atomics does not take the two gases apart.
  constexpr double dt = 1e-4, friction = 1;
  plain::Gas guarded(setup.device, n), bare(setup.device, n);
  hd::Program with([&] { guarded.step(dt, friction); }, setup.options);
  hd::Program without([&] { bare.step(dt, friction); }, setup.without_guards());
  const auto seconds = race({setup.running(with), setup.running(without)}, batches);
  check_close("the velocities", guarded.v.component(0).read(), bare.v.component(0).read(), 1e-3);
  const double millions = 1e-6 * n * n;
  return {fmt::format("particles {}^2", n), "M/s", millions / seconds[0], millions / seconds[1],
          at_least(0.95)};
}

}  // namespace

Rows particles(Setup& setup) {
  return {compare(setup, 64, {15, setup.on_gpu ? 600 : 60}),
          compare(setup, setup.on_gpu ? 2048 : 256, {15, setup.on_gpu ? 20 : 5})};
}

}  // namespace bench
