// Runs on three ranks, which take turns: ranks 1 and 2 share a solver, and rank 0 runs it alone. On
// a CPU the pair have a core each, and rank 0 has both of those.
#include <fmt/core.h>
#include <sched.h>

#include <cstdlib>
#include <heddle/mpi.hpp>
#include <thread>

#include "../../examples/beams/beams.hpp"
#include "report.hpp"
#include "timing.hpp"
#include "workloads/d3q19.hpp"

namespace bench {
namespace {

namespace hd = heddle;
using Grid = hd::Field<float, 3>;
using Shape = std::array<std::int64_t, 3>;

// Before the driver starts its threads, which inherit this.
void take_cores(int rank) {
  cpu_set_t allowed, own;
  sched_getaffinity(0, sizeof allowed, &allowed);
  CPU_ZERO(&own);
  for (int core = 0, found = 0; core < CPU_SETSIZE && found < 2; ++core) {
    if (!CPU_ISSET(core, &allowed)) continue;
    if (++found == rank || rank == 0) CPU_SET(core, &own);
  }
  if (CPU_COUNT(&own) != (rank == 0 ? 2 : 1)) {
    throw std::runtime_error("it needs two cores: start mpirun with --bind-to none");
  }
  sched_setaffinity(0, sizeof own, &own);
  setenv("POCL_MAX_PTHREAD_COUNT", rank == 0 ? "2" : "1", 1);
}

// MPI_Barrier would spin on a core that another rank is being timed on.
void meet() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

// What rank 0 and rank 1 have.
std::pair<double, double> alone_and_paired(double own) {
  std::array<double, 3> all{};
  meet();
  MPI_Allgather(&own, 1, MPI_DOUBLE, all.data(), 1, MPI_DOUBLE, MPI_COMM_WORLD);
  return {all[0], all[1]};
}

hd::Expr<float> ripples(const Grid& grid) {
  const auto at = [&](int axis) { return hd::cast<float>(grid.index(axis)); };
  return 0.02 * hd::sin(0.3 * at(0) + 0.2 * at(1) + 0.1 * at(2));
}

struct Solver {
  hd::Program step;
  std::function<hd::Expr<float>()> result;
  hd::Device device;
};
using MakeSolver = Solver (*)(const hd::Device&, const Shape&);

Solver heat3d(const hd::Device& device, const Shape& shape) {
  const auto u = std::make_shared<Grid>(device, shape, hd::Boundary::periodic());
  *u = ripples(*u);
  return {hd::Program([&] { *u += 0.1 * hd::laplacian(*u); }), [u] { return hd::Expr<float>(*u); },
          device};
}

Solver lbm(const hd::Device& device, const Shape& shape) {
  const auto lattice = std::make_shared<d3q19::Lattice<float>>(device, shape);
  const Grid grid(device, shape);
  for (int q = 0; q < d3q19::directions; ++q) {
    lattice->set_population(q, d3q19::equilibrium(q, 1, ripples(grid), 0.01, ripples(grid)));
  }
  return {hd::Program([&] { lattice->stream_and_collide(1.2); }),
          [lattice] { return lattice->population(11); }, device};
}

// Sums of bits wrap, so they are exact in any order.
std::uint32_t bits_of(const Solver& solver) {
  return static_cast<std::uint32_t>(hd::sum(hd::bit_cast<std::uint32_t>(solver.result())).get());
}

class Bench {
 public:
  explicit Bench(int rank) : is_alone_(rank == 0) {
    MPI_Comm_split(MPI_COMM_WORLD, is_alone_ ? 0 : 1, 0, &pair_);
    if (is_alone_) report_.emplace(own_.name(), 0, 0);
  }
  ~Bench() { MPI_Comm_free(&pair_); }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  void run() {
    const bool on_gpu = own_.info().kind == hd::DeviceKind::gpu;
    compare("heat3d", heat3d, on_gpu ? 512 : 384, {5, on_gpu ? 480 : 24});
    compare("lbm", lbm, on_gpu ? 256 : 128, {5, on_gpu ? 100 : 20});
    measure_a_source();

    compare_plasmas(on_gpu ? 1 << 25 : 1 << 21, {5, on_gpu ? 50 : 10});
    if (!on_gpu) return;
    time_a_face();
    if (is_alone_) {
      exchange_with_itself("heat3d", heat3d, 512, {5, 480});
      exchange_with_itself("lbm", lbm, 256, {5, 100});
    }
    meet();
  }

 private:
  hd::Device device() const { return is_alone_ ? own_ : hd::mpi::distribute(pair_, own_); }

  Contender running(const Solver& solver, bool by_one_rank) const {
    return [&solver, takes_part = by_one_rank == is_alone_](int steps) {
      if (takes_part) solver.step.run(steps), solver.device.wait();
      meet();
    };
  }

  void add(const Row& row) {
    if (report_) report_->add(row);
  }

  void compare(const std::string& name, MakeSolver make, std::int64_t n, Batches batches) {
    const Solver solver = make(device(), {n, n, n});
    const auto seconds = race({running(solver, false), running(solver, true)}, batches);
    const auto bytes = alone_and_paired(static_cast<double>(solver.device.allocated_bytes()));
    const auto sent = alone_and_paired(static_cast<double>(hd::mpi::traffic(solver.device).bytes));
    const auto [alone, paired] = alone_and_paired(bits_of(solver));
    if (alone != paired) throw std::runtime_error(name + " on two ranks differs from one");

    const double megacells = 1e-6 * static_cast<double>(n * n * n);
    const bool on_cpu = own_.info().kind == hd::DeviceKind::cpu;
    add({name + " on 2 ranks", "Mcell/s", megacells / seconds[0], megacells / seconds[1],
         on_cpu ? std::optional(at_least(0.9)) : std::nullopt});
    add({"  a rank's memory", "MB", 1e-6 * bytes.second, 1e-6 * bytes.first});
    add({"  sent in a step", "MB", 1e-6 * sent.second / batches.total()});
  }

  void compare_plasmas(std::int64_t each_beam, Batches batches) {
    const hd::Device shared = device();
    example::Beams beams(shared, 1024, each_beam, 0.6);
    const Solver solver{hd::Program([&] { beams.step(0.05); }), {}, shared};
    const auto seconds = race({running(solver, false), running(solver, true)}, batches);
    const auto [alone, paired] =
        alone_and_paired(hd::sum(hd::bit_cast<std::uint32_t>(beams.field)).get());
    if (alone != paired) throw std::runtime_error("the plasma on two ranks differs from one");
    const double millions = 1e-6 * static_cast<double>(beams.count);
    add({"plasma on 2 ranks", "M/s", millions / seconds[0], millions / seconds[1],
         own_.info().kind == hd::DeviceKind::cpu ? std::optional(at_least(0.8)) : std::nullopt});
  }

  // All three ranks share a step, with and without a point source.
  void measure_a_source() {
    constexpr std::int64_t n = 1024, steps = 48;
    const hd::Device all = hd::mpi::distribute(MPI_COMM_WORLD, own_);
    const auto solve = [&](const hd::Device& device, bool has_source) {
      hd::Field<float, 2> u(device, {n, n}, hd::Boundary::periodic());
      hd::Array<float> wavelet(device, 2 * steps);
      wavelet = hd::sin(0.2 * hd::cast<float>(wavelet.index(0)));
      const hd::Program step([&] {
        u += 0.1 * hd::laplacian(u);
        if (has_source)
          hd::for_each(1, [&](hd::Index) { u.at(n / 2, n / 3) += wavelet[hd::step_index()]; });
      });
      step.run(steps);  // which brings the wavelet
      const auto sent = [&] { return &device == &all ? hd::mpi::traffic(all).bytes : 0; };
      std::int64_t bytes = -sent();
      step.run(steps);
      bytes += sent();
      MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
      return std::pair(1e-3 * static_cast<double>(bytes) / steps / 3, u.read());
    };
    const auto [sent, values] = solve(all, true);
    if (values != solve(own_, true).second)
      throw std::runtime_error("a point source on three ranks differs from one");
    add({"point source, a rank sends", "kB", sent, solve(all, false).first, at_most(1.1)});
  }

  // Four planes each, so that there is little to compute.
  void time_a_face() {
    const auto thin = [&] {
      const hd::Device slabs =
          is_alone_ ? own_ : hd::mpi::distribute(pair_, own_, {.ranks_along = {1, 1, 2}});
      return heat3d(slabs, {512, 512, 8});
    };
    const Solver chosen = thin();
    setenv("HEDDLE_HALOS", "host", 1);
    const Solver by_host = thin();
    setenv("HEDDLE_HALOS", route_.c_str(), 1);
    const auto seconds = race({running(chosen, false), running(by_host, false)}, {5, 200});
    if (bits_of(chosen) != bits_of(by_host)) throw std::runtime_error("the routes' results differ");
    add({"512^2 faces, and by host", "us", 1e6 * seconds[0], 1e6 * seconds[1]});
  }

  void exchange_with_itself(const std::string& name, MakeSolver make, std::int64_t n,
                            Batches batches) {
    const auto exchanging = [&](std::array<bool, 3> axes) {
      return make(hd::mpi::distribute(pair_, own_, {.self_exchange = axes}), {n, n, n});
    };
    const std::array solvers{make(own_, {n, n, n}), exchanging({false, false, true}),
                             exchanging({false, true, true}), exchanging({true, true, true})};
    std::vector<Contender> contenders;
    contenders.reserve(solvers.size());
    for (const Solver& solver : solvers)
      contenders.emplace_back([&](int steps) { solver.step.run(steps), solver.device.wait(); });
    const auto seconds = race(contenders, batches);
    const double megacells = 1e-6 * static_cast<double>(n * n * n);
    const std::array names{name + " with itself, z", std::string("  y and z"),
                           std::string("  x, y and z")};
    for (std::size_t k = 1; k < solvers.size(); ++k) {
      if (bits_of(solvers[k]) != bits_of(solvers[0]))
        throw std::runtime_error(name + " differs when it exchanges with itself");
      add({names[k - 1], "Mcell/s", megacells / seconds[k], megacells / seconds[0], at_least(0.9)});
    }
  }

  bool is_alone_;
  MPI_Comm pair_ = MPI_COMM_NULL;
  hd::Device own_ = hd::Device::best();
  std::string route_ = std::getenv("HEDDLE_HALOS") != nullptr ? std::getenv("HEDDLE_HALOS") : "";
  std::optional<Report> report_;
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  int provided = 0, rank = 0, ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != 3) throw std::runtime_error("start it with mpirun -n 3, as `./run bench mpi` does");
  bench::take_cores(rank);
  bench::Bench(rank).run();
  MPI_Finalize();
} catch (const std::exception& error) {
  fmt::print(stderr, "heddle-mpi-bench: {}\n", error.what());
  return 1;
}
