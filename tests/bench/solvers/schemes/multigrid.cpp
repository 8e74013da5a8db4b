// V-cycles for -∇²u = f in a cube, on cell centres, with damped Jacobi sweeps.
#include <cstddef>
#include <vector>

#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class Multigrid : public Solver {
 public:
  explicit Multigrid(const Problem& problem) {
    for (std::int64_t n = problem.extents[0]; n >= 4; n /= 2) {
      const auto grid = [&] { return Grid(problem.device, {n, n, n}, hd::Boundary::dirichlet(0)); };
      levels_.push_back({grid(), grid(), grid()});
    }
    record(problem, [&] { cycle(0); });
  }

  void start() override { levels_[0].f = ripple(levels_[0].f, 0); }
  void show(Results& results) const override { results.add_field("u", levels_[0].u); }

 private:
  using Grid = hd::Field<float, 3>;

  struct Level {
    Grid u, f, residual;  // f and the residual are scaled by the square of the spacing
  };

  static void smooth(Level& level, int sweeps) {
    for (int sweep = 0; sweep < sweeps; ++sweep)
      level.u += 0.8 / 6 * (level.f + hd::laplacian(level.u));
  }

  // One of the eight cells under each coarse one.
  static Grid children(const Grid& fine, int corner) {
    return fine.view({corner % 2, corner / 2 % 2, corner / 4}, fine.shape(), {2, 2, 2});
  }

  void cycle(std::size_t depth) {
    Level& fine = levels_[depth];
    if (depth + 1 == levels_.size()) return smooth(fine, 8);
    Level& coarse = levels_[depth + 1];

    smooth(fine, 2);
    fine.residual = fine.f + hd::laplacian(fine.u);
    Real total = 0;
    for (int corner = 0; corner < 8; ++corner) total = total + children(fine.residual, corner);
    coarse.f = 0.5 * total;
    coarse.u = 0;
    cycle(depth + 1);
    for (int corner = 0; corner < 8; ++corner) children(fine.u, corner) += coarse.u;
    smooth(fine, 2);
  }

  std::vector<Level> levels_;
};

}  // namespace

SolverPointer multigrid(const Problem& problem) { return std::make_unique<Multigrid>(problem); }

}  // namespace bench::solvers
