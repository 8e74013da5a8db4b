// Ranks over MPI. No wait is for ever: ranks that have parted ways find out, and abort the job.
#pragma once

#include <mpi.h>

#include <memory>

#include "runtime/distributed/ranks.hpp"

namespace heddle::detail {

/// On a copy of the communicator, which lasts until MPI_Finalize: ranks may drop a device at any
/// time, and freeing it would need them all.
std::shared_ptr<Ranks> ranks_in(MPI_Comm communicator);

}  // namespace heddle::detail
