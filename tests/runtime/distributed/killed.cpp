// Usage: mpi_killed FILE [RANK MICROSECONDS]
// Restarts from the checkpoint, if there is one, and checks each cell. With a rank, it then steps
// and saves until that rank kills itself: after that time, or for 0 at its first write to a file.
#include <sys/resource.h>
#include <csignal>
#include <filesystem>
#include <heddle/mpi.hpp>
#include <iostream>
#include <thread>

namespace hd = heddle;

static void kill_after(int microseconds) {
  if (microseconds == 0) {
    const rlimit nothing{};
    std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
    setrlimit(RLIMIT_FSIZE, &nothing);
    return;
  }
  std::thread([=] {
    std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
    std::raise(SIGKILL);
  }).detach();
}

int main(int argc, char** argv) try {
  int provided = 0, rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const hd::Device device = hd::mpi::distribute(MPI_COMM_WORLD, hd::Device::best());
  hd::Field<std::int64_t, 2> u(device, {300, 200}), v(device, {300, 200});
  const hd::FieldList state{{"u", u}, {"v", v}};
  u = u.index(0) + 300 * u.index(1);
  v = -u;
  std::int64_t step = std::filesystem::exists(argv[1]) ? hd::load_checkpoint(argv[1], state) : 0;
  if (hd::any(u != u.index(0) + 300 * u.index(1) + step || v != -u).get())
    throw hd::Error("the checkpoint mixes several steps");
  if (rank == 0) std::cout << "restarted from step " << step << std::endl;
  if (argc < 4) return MPI_Finalize();
  for (int saved = 0;; ++saved) {
    if (saved == 1 && rank == std::stoi(argv[2])) kill_after(std::stoi(argv[3]));
    u += 1;
    v = -u;
    hd::save_checkpoint(argv[1], ++step, state);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
