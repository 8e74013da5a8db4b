#include "steps.hpp"

#include <deque>
#include <map>

#include "catalogue.hpp"
#include "runtime/program/program_state.hpp"
#include "schemes/grid.hpp"
#include "schemes/weno.hpp"

namespace bench::fit {
namespace {

using namespace solvers;

template <int N>
class Stencil : public Solver {
 public:
  using Grids = std::deque<hd::Field<float, N>>;
  Stencil(const Problem& problem, const hd::Boundary& rule,
          const std::function<void(Grids&)>& set_up, const std::function<void(Grids&)>& step) {
    for (int k = 0; k < 3; ++k) grids_.push_back(problem.field<float, N>(rule));
    set_up(grids_);
    record(problem, [&] { step(grids_); });
  }
  void start() override {
    for (auto& grid : grids_) grid = 0.1 + 0.01 * ripple(grid, 0);
  }
  void show(Results& /*results*/) const override {}

 private:
  Grids grids_;
};

template <int N>
class EulerStage : public Solver {
 public:
  EulerStage(const Problem& problem, int first_axis)
      : q_(problem.field<typename Gas<N>::Cell, N>(hd::Boundary::periodic())) {
    record(problem, [&] { q_ += 0.01 * weno_rate<N>(q_, first_axis); });
  }
  void start() override { Gas<N>::start(q_); }
  void show(Results& /*results*/) const override {}

 private:
  hd::Field<typename Gas<N>::Cell, N> q_;
};

using Solids = Stencil<3>::Grids;
constexpr auto as_they_are = [](auto& /*grids*/) {};
constexpr auto diffuse = [](auto& grids) { grids[0] += 0.1 * hd::laplacian(grids[0]); };

constexpr auto diffuse_inside = [](auto& grids) {
  auto inside = grids[0].interior();
  inside += 0.1 * hd::laplacian(inside);
};

template <int N, int Rim = 1>
void average_inside(typename Stencil<N>::Grids& grids) {
  auto inside = grids[0].interior(Rim);
  Real around = along<N>(inside, 0, -1) + along<N>(inside, 0, 1);
  for (int axis = 1; axis < N; ++axis)
    around = around + along<N>(inside, axis, -1) + along<N>(inside, axis, 1);
  inside = (1 - 0.2 * N) * inside + 0.1 * around;
}

void advance_yee(Stencil<2>::Grids& grids) {
  auto &ez = grids[0], &hx = grids[1], &hy = grids[2];
  hx -= 0.5 * (ez(0, 1) - ez);
  hy += 0.5 * (ez(1, 0) - ez);
  ez += 0.5 * (hy - hy(-1, 0) - (hx - hx(0, -1)));
}

void smooth(Solids& grids) { grids[0] += 0.8 / 6 * (grids[1] + hd::laplacian(grids[0])); }

void smooth_and_restrict(Solids& grids) {
  smooth(grids);
  smooth(grids);
  grids[2] = grids[1] + hd::laplacian(grids[0]);
  Real total = 0;
  for (int k = 0; k < 8; ++k)
    total = total + grids[2].view({k % 2, k / 2 % 2, k / 4}, grids[2].shape(), {2, 2, 2});
  grids[3] = 0.5 * total;
}

void add_coarse_grid(Solids& grids) {
  grids.emplace_back(grids[0].device(), Extents{256, 256, 256});
}

void mix_rules(Solids& grids) {
  grids[0].set_boundary(0, hd::Side::low, hd::Boundary::dirichlet(0));
  grids[0].set_boundary(0, hd::Side::high, hd::Boundary::dirichlet(1));
  grids[0].set_boundary(2, hd::Side::low, hd::Boundary::neumann(0));
  grids[0].set_boundary(2, hd::Side::high, hd::Boundary::mirror());
}

using Maker = std::function<SolverPointer(const hd::Device&)>;

template <class Step, int N, class... Arguments>
Maker maker(std::int64_t n, Arguments... arguments) {
  return [=](const hd::Device& device) {
    return std::make_unique<Step>(Problem{device, {n, n, N == 3 ? n : 1}, {}}, arguments...);
  };
}

std::map<std::string, Maker> makers() {
  const hd::Boundary round = hd::Boundary::periodic(), walls = hd::Boundary::dirichlet(0);
  std::map<std::string, Maker> all{
      {"euler2d_stage", maker<EulerStage<2>, 2>(4096, 0)},
      {"euler3d_stage", maker<EulerStage<3>, 3>(256, 0)},
      {"euler3d_along_z", maker<EulerStage<3>, 3>(256, 2)},
      {"heat2d", maker<Stencil<2>, 2>(16384, round, as_they_are, diffuse)},
      {"fdtd_walls", maker<Stencil<2>, 2>(8192, hd::Boundary::fixed(0), as_they_are, advance_yee)},
      {"heat2d_inside", maker<Stencil<2>, 2>(16384, hd::Boundary(), as_they_are, diffuse_inside)},
      {"heat3d_inside", maker<Stencil<3>, 3>(512, hd::Boundary(), as_they_are, diffuse_inside)},
      {"average2d", maker<Stencil<2>, 2>(16384, hd::Boundary(), as_they_are, average_inside<2>)},
      {"average3d", maker<Stencil<3>, 3>(512, hd::Boundary(), as_they_are, average_inside<3>)},
      {"average3d_mixed", maker<Stencil<3>, 3>(511, round, mix_rules, average_inside<3, 0>)},
      {"heat2d_small", maker<Stencil<2>, 2>(1024, round, as_they_are, diffuse)},
      {"heat3d_small", maker<Stencil<3>, 3>(128, round, as_they_are, diffuse)},
      {"heat3d_mixed", maker<Stencil<3>, 3>(511, round, mix_rules, diffuse)},
      {"jacobi", maker<Stencil<3>, 3>(384, walls, as_they_are, smooth)},
      {"restriction", maker<Stencil<3>, 3>(512, walls, add_coarse_grid, smooth_and_restrict)}};
  for (const char* name :
       {"acoustic_bare", "cahn_hilliard", "cahn_hilliard_fields", "diffusion", "elastic",
        "fdtd_bare", "fdtd_probes", "fdtd_small", "heat_bare", "heat_energy", "lattice_boltzmann",
        "maxwell3d", "muscl_hllc", "shallow_water", "stencil27"}) {
    all[name] = [name](const hd::Device& device) {
      return entry_named(name).make(device, Size::gpu);
    };
  }
  return all;
}

}  // namespace

std::vector<std::string> step_names() {
  std::vector<std::string> names;
  for (const auto& each : makers()) names.push_back(each.first);
  return names;
}

SolverPointer make_step(const std::string& name, const hd::Device& device) {
  return makers().at(name)(device);
}

std::shared_ptr<hd::detail::ProgramPlans> plans_of(Solver& step) {
  const auto plans = hd::detail::Inside::handle(step.program())->plans();
  return {plans, &plans->inner()};
}

}  // namespace bench::fit
