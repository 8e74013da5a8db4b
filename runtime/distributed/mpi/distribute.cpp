#include <algorithm>
#include <cmath>
#include <heddle/mpi.hpp>

#include "communicator.hpp"
#include "elements/fail.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/device/environment.hpp"
#include "runtime/distributed/links.hpp"

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace heddle::mpi {
namespace {

using detail::fail;
using detail::Ranks;

void check_communicator(MPI_Comm communicator) {
  int is_started = 0, is_over = 0, joins_groups = 0;
  MPI_Initialized(&is_started);
  MPI_Finalized(&is_over);
  if (is_started == 0 || is_over != 0) fail("call distribute() between MPI_Init and MPI_Finalize");
  if (communicator == MPI_COMM_NULL) fail("distribute() was given MPI_COMM_NULL");
  MPI_Comm_test_inter(communicator, &joins_groups);
  if (joins_groups != 0) fail("distribute() takes an intracommunicator");
}

void check_options(const Device& device, const Options& options, int count) {
  if (detail::state_of(device).ranks) fail("{} is distributed already", device.name());
  if (!std::isfinite(options.weight) || options.weight <= 0) {
    fail("a rank's weight is a positive number, not {}", options.weight);
  }
  double pinned = 1;
  for (const int ranks : options.ranks_along) pinned *= ranks == 0 ? 1 : ranks;
  const bool has_free_axis = std::ranges::count(options.ranks_along, 0) > 0;
  if (std::ranges::min(options.ranks_along) < 0 ||
      (has_free_axis ? std::fmod(count, pinned) != 0 : pinned != count)) {
    const auto [x, y, z] = options.ranks_along;
    fail("{} ranks cannot lie {} x {} x {}; 0 leaves an axis to the library", count, x, y, z);
  }
}

/// An MPI that is built for CUDA may have that switched off, and would crash. So it has to be asked
/// for.
detail::Transports chosen_transports() {
  const std::string word = detail::environment_word("HEDDLE_HALOS");
  const detail::Transports chosen{word.empty() || word == "ipc" || word == "ipc,mpi",
                                  word == "mpi" || word == "ipc,mpi"};
  if (!chosen.ipc && !chosen.mpi && word != "host") {
    fail("HEDDLE_HALOS is \"{}\", but must be ipc, mpi, host, or both as ipc,mpi",
         detail::environment("HEDDLE_HALOS"));
  }
#ifdef MPIX_CUDA_AWARE_SUPPORT
  if (chosen.mpi && MPIX_Query_cuda_support() == 0)
    fail("HEDDLE_HALOS is {}, but this MPI takes no device pointers: use one built for CUDA", word);
#endif
  return chosen;
}

void share_options(Ranks& ranks, const Options& options, bool checks_all) {
  const auto [x, y, z] = options.ranks_along;
  const auto lattice = detail::fingerprint(std::array<std::int64_t, 3>{x, y, z});
  const auto [self_x, self_y, self_z] = options.self_exchange;
  const auto own_faces = detail::fingerprint(std::array<std::int64_t, 3>{self_x, self_y, self_z});
  ranks.along = options.ranks_along;
  ranks.self_exchange = options.self_exchange;
  for (const Ranks::Words& theirs :
       ranks.gather({lattice, std::bit_cast<std::uint64_t>(options.weight), checks_all, own_faces},
                    {"distribute()"})) {
    if (theirs[0] != lattice) fail("the ranks disagree on ranks_along");
    if ((theirs[2] != 0) != checks_all) fail("the ranks disagree on HEDDLE_CHECK: set it for all");
    if (theirs[3] != own_faces) fail("the ranks disagree on self_exchange");
    ranks.weights.push_back(std::bit_cast<double>(theirs[1]));
  }
}

/// A CPU runs a GPU's algorithms far better than a GPU does a CPU's.
void agree_on_target(Ranks& ranks, const detail::Target& own) {
  const auto word = [](std::int64_t figure) { return static_cast<std::uint64_t>(figure); };
  detail::Target& common = ranks.target = own;
  for (const Ranks::Words& theirs : ranks.gather(
           {own.architecture == detail::Architecture::gpu, word(own.compute_units),
            word(own.max_group_size), word(own.max_group_extents[0]), word(own.local_memory_bytes)},
           {"distribute()"})) {
    const auto keep_least = [&](std::int64_t& limit, int place) {
      limit = std::min(limit, static_cast<std::int64_t>(theirs[place]));
    };
    if (theirs[0] != 0) common.architecture = detail::Architecture::gpu;
    common.compute_units = std::max(common.compute_units, static_cast<int>(theirs[1]));
    keep_least(common.max_group_size, 2);
    keep_least(common.max_group_extents[0], 3);
    keep_least(common.local_memory_bytes, 4);
  }
}

struct Seat {
  Device device;
  int machine = 0;  // its first rank
};

/// Ranks that have chosen different devices keep them.
Seat spread(MPI_Comm communicator, const Device& device) {
  std::vector<Device> alike = Device::all();
  std::erase_if(alike, [&](const Device& other) {
    return other.name() != device.name() || other.info().platform != device.info().platform;
  });
  const auto place = static_cast<int>(std::ranges::find(alike, device) - alike.begin());
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int rank = 0, neighbour = 0;
  MPI_Comm_rank(communicator, &rank);
  std::array extremes{place, -place, -rank};
  MPI_Comm_rank(machine, &neighbour);
  MPI_Allreduce(MPI_IN_PLACE, extremes.data(), 3, MPI_INT, MPI_MAX, machine);
  MPI_Comm_free(&machine);
  const bool keeps_it = extremes[0] != -extremes[1] || place == std::ssize(alike);
  return {keeps_it ? device : alike[(place + neighbour) % alike.size()], -extremes[2]};
}

}  // namespace

Device distribute(MPI_Comm communicator, const Device& device, const Options& options) {
  check_communicator(communicator);
  std::shared_ptr<Ranks> ranks = detail::ranks_in(communicator);
  detail::Transports transports;
  ranks->together("distribute()", [&] {
    check_options(device, options, ranks->count);
    transports = chosen_transports();
  });
  const Seat seat = spread(communicator, device);
  const Device distributed = detail::reopen(seat.device, [](detail::Target&) {});
  detail::DeviceState& state = detail::state_of(distributed);
  share_options(*ranks, options, state.checks_all());
  agree_on_target(*ranks, state.target());
  ranks->links = std::make_shared<detail::Links>(*ranks, state, transports, seat.machine);
  ranks->device = detail::Inside::handle(distributed);
  state.ranks = std::move(ranks);
  return distributed;
}

Traffic traffic(const Device& device) {
  detail::DeviceState& state = detail::state_of(device);
  const auto guard = state.lock();
  return state.ranks ? Traffic{state.ranks->exchanges, state.ranks->bytes_sent} : Traffic{};
}

}  // namespace heddle::mpi
