#include <fmt/core.h>

#include "data.hpp"
#include "workload.hpp"

namespace bench {
namespace {

// Fourteen passes over a field in each iteration. Its scalars stay on the device.
class ByHand {
 public:
  ByHand(Setup& setup, std::size_t n) : baseline_(setup.baseline) {
    const std::size_t cells = n * n * n, width = setup.on_gpu ? 2 : 8, span = setup.on_gpu ? 16 : 1;
    const std::size_t group = setup.on_gpu ? 256 : 1, sums = setup.on_gpu ? 2048 : 64;
    const std::size_t sweeps = setup.on_gpu ? cells / width : 64;
    const std::string flags = fmt::format("-DCG -DN={} -DW={} -DSPAN={} -DGROUP={} {}", n, width,
                                          span, group, setup.on_gpu ? "" : "-DROWS");
    const auto doubles = [&](std::size_t count, double value) {
      cl::Buffer buffer = baseline_.filled(2 * count, 0);
      baseline_.write(buffer, std::vector<double>(count, value));
      return buffers_.emplace_back(std::move(buffer));
    };
    x = doubles(cells, 0);
    const cl::Buffer r = doubles(cells, 1), p = doubles(cells, 1), q = doubles(cells, 0);
    const cl::Buffer partial = doubles(sums, 0), curvature = doubles(1, 0);
    const std::array residuals{doubles(1, static_cast<double>(cells)), doubles(1, 0)};
    const auto add = [&](const char* name, cl::NDRange global, cl::NDRange local,
                         const auto&... arguments) {
      launches_.push_back({baseline_.kernel(flags, name, arguments...), global, local});
    };
    const auto add_dot = [&](const cl::Buffer& total, const cl::Buffer& a, const cl::Buffer& b) {
      add("cg_dot", sums * group, group, partial, a, b);
      add("cg_finish", group, group, total, partial, static_cast<cl_int>(sums));
    };
    // Two iterations, in which the residuals trade places.
    for (const std::size_t now : {0, 1}) {
      add("cg_apply", {setup.on_gpu ? n / width : 1, n, n / span},
          setup.on_gpu ? cl::NDRange(32, 8, 1) : cl::NDRange(1, n, 8), q, p);
      add_dot(curvature, p, q);
      add("cg_axpy", sweeps, group, x, p, residuals[now], curvature, 1.0);
      add("cg_axpy", sweeps, group, r, q, residuals[now], curvature, -1.0);
      add_dot(residuals[1 - now], r, r);
      add("cg_xpay", sweeps, group, p, r, residuals[1 - now], residuals[now]);
    }
  }

  Contender contender() {
    return [this](int iterations) {
      for (int pair = 0; pair < iterations / 2; ++pair) {
        for (const auto& [kernel, global, local] : launches_)
          baseline_.launch(kernel, global, local);
      }
      baseline_.wait();
    };
  }

  cl::Buffer x;

 private:
  struct Launch {
    cl::Kernel kernel;
    cl::NDRange global, local;
  };

  Baseline& baseline_;
  std::vector<cl::Buffer> buffers_;
  std::vector<Launch> launches_;
};

}  // namespace

Rows conjugate_gradients(Setup& setup) {
  constexpr std::size_t n = 256, cells = n * n * n;
  const auto grid = [&] {
    return hd::Field<double, 3>(setup.device, {n, n, n}, hd::Boundary::fixed(0));
  };
  auto x = grid(), r = grid(), p = grid(), q = grid();
  r = 1;
  p = r;
  hd::Scalar<double> residual = hd::sum(r * r);
  hd::Program iterate(
      [&] {
        q = 6 * p - p(1, 0, 0) - p(-1, 0, 0) - p(0, 1, 0) - p(0, -1, 0) - p(0, 0, 1) - p(0, 0, -1);
        auto alpha = residual / hd::sum(p * q);
        x += alpha * p;
        r -= alpha * q;
        auto next = hd::sum(r * r);
        p = r + next / residual * p;
        residual = next;
      },
      setup.options);
  setup.get_ready(iterate);

  ByHand by_hand(setup, n);
  const auto seconds = race({setup.running(iterate), by_hand.contender()},
                            setup.on_gpu ? Batches{7, 20} : Batches{5, 4});

  const auto narrowed = [](const std::vector<double>& values) {
    return std::vector<float>(values.begin(), values.end());
  };
  check_close("the solution", narrowed(x.read()),
              narrowed(setup.baseline.read<double>(by_hand.x, cells)), 1e-6 * hd::max(x).get());
  const double rate = 1e-9 * cells / seconds[0];
  return {
      {"cg", "Gcell/s", rate, 1e-9 * cells / seconds[1], setup.beyond_sweeps({}, 1.25), 80 * rate}};
}

}  // namespace bench
