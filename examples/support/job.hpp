// Makes an example one solver on all the ranks, when mpirun has started it.
#pragma once

#include <heddle/heddle.hpp>

namespace example {

class Job {
 public:
  // Starts MPI, and silences the standard output of all ranks but the first.
  Job();
  ~Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // The device, distributed if there is a job.
  heddle::Device share(const heddle::Device& device) const;

  static int ranks() { return rank_count; }
  static bool is_first_rank() { return own_rank == 0; }

 private:
  bool is_launched_;
  static inline int rank_count = 1, own_rank = 0;
};

}  // namespace example
