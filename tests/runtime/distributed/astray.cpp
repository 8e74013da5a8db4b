// Rank 1 goes its own way, as the argument says. The job must end with a message, and not hang.
// With none, all stay together and use a field too late.
#include <heddle/mpi.hpp>
#include <iostream>

namespace hd = heddle;

/// Rank 1 fails a check and goes to MPI_Finalize. The others must be told, in every call.
static int fail_and_leave(hd::Array<int>& u, int rank) {
  hd::mpi::write_local(u, std::vector<int>(hd::mpi::local_box(u).size(), rank == 1 ? 0 : 1));
  const hd::Program step([&] { u = u(1) / u; });
  int told = 0;
  for (int attempt = 0; attempt < (rank == 1 ? 1 : 3); ++attempt) {
    try {
      step.run();
      u.device().wait();
      u.read();
    } catch (const hd::Error& error) {
      if (std::string(error.what()).find("division by zero") != std::string::npos) ++told;
    }
  }
  MPI_Finalize();
  return told == (rank == 1 ? 1 : 3) ? 0 : 1;
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): one way is to throw
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::string way = rank == 1 && argc > 1 ? argv[1] : "";
  hd::Array<int> u(hd::mpi::distribute(MPI_COMM_WORLD, hd::Device::best()), 30,
                   hd::Boundary::periodic());
  const hd::Program step([&] { u = u(1); }, {.tile_depth = 1});
  step.run();
  if (way == "throws") u.write(std::vector<int>(5));
  if (way == "reads_alone") u.read();
  if (way == "fails_alone") hd::mpi::write_local(u, {1});
  if (way == "unwinds") {
    try {
      const std::shared_ptr<void> guard(nullptr, [](void*) { MPI_Finalize(); });
      u.view({20}, {41}) = 1;
    } catch (const hd::Error&) {
      return 1;
    }
  }
  if (argc > 1 && std::string(argv[1]) == "leaves") return fail_and_leave(u, rank);
  if (way != "finalizes") step.run(way == "runs_more" ? 6 : 5);
  if (way == "assigns_alone") u = 1;
  MPI_Finalize();
  try {
    u.read();
  } catch (const hd::Error& error) {
    std::cout << "caught: " << error.what() << '\n';
  }
}
