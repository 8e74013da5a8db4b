#include "job.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#ifdef HEDDLE_HAS_MPI
#include <heddle/mpi.hpp>
#endif

namespace example {
namespace {

bool is_under_launcher() {
  constexpr std::array marks{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"};
  return std::ranges::any_of(marks, [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace

#ifdef HEDDLE_HAS_MPI

Job::Job() : is_launched_(is_under_launcher()) {
  if (!is_launched_) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  if (own_rank > 0 && std::freopen("/dev/null", "w", stdout) == nullptr)
    MPI_Abort(MPI_COMM_WORLD, 1);
}

Job::~Job() {
  if (is_launched_) MPI_Finalize();
}

heddle::Device Job::share(const heddle::Device& device) const {
  return is_launched_ ? heddle::mpi::distribute(MPI_COMM_WORLD, device) : device;
}

#else

Job::Job() : is_launched_(is_under_launcher()) {}
Job::~Job() = default;

heddle::Device Job::share(const heddle::Device& device) const {
  if (is_launched_)
    throw std::runtime_error("Heddle was built without MPI: install it and build again");
  return device;
}

#endif

}  // namespace example
