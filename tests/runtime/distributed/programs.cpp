// The random programs of tests/random, on every way to lay the ranks out.
#include <fmt/core.h>

#include "generator/random/trial.hpp"
#include "job.hpp"

namespace heddle::oracle {
namespace {

std::vector<Machine> distributed_machines() {
  const std::vector<mpi::Options> splits{{},
                                         {.self_exchange = {true, true, true}},
                                         {.ranks_along = {0, 1, 1}},
                                         {.ranks_along = {test::ranks() % 2 == 0 ? 2 : 1, 0, 0}},
                                         {.weight = 1.0 + test::rank() % 3}};
  std::vector<Machine> machines;
  for (const Machine& machine : machines_for(test::device())) {
    for (const mpi::Options& split : splits) {
      machines.push_back(machine);
      machines.back().device = mpi::distribute(MPI_COMM_WORLD, machine.device, split);
    }
  }
  return machines;
}

TEST(RandomPrograms, AgreeWithTheInterpreterOnAnyNumberOfRanks) {
  SKIP_ON_LLVMPIPE("loses the sign of zero, and its compiler crashes on some time tiles");
  constexpr std::array<std::pair<Family, Manner>, 8> kinds{{{Family::stencils, Manner::in_program},
                                                            {Family::fields, Manner::in_program},
                                                            {Family::streams, Manner::in_program},
                                                            {Family::stencils, Manner::in_program},
                                                            {Family::fields, Manner::at_once},
                                                            {Family::items, Manner::in_program},
                                                            {Family::fields, Manner::in_program},
                                                            {Family::groups, Manner::at_once}}};
  const std::vector<Machine> machines = distributed_machines();
  const std::uint64_t first = setting("HEDDLE_RANDOM_FIRST", 0);
  const std::uint64_t count = setting("HEDDLE_RANDOM_COUNT", 8);
  int agreed = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const auto [family, manner] = kinds[seed % kinds.size()];
    const Outcome outcome =
        run_trial(seed, family, manner, machines, count == 1 && test::rank() == 0);
    agreed += outcome.failure.empty() ? 1 : 0;
    EXPECT_TRUE(outcome.failure.empty())
        << "seed " << seed << ": " << (test::rank() == 0 ? outcome.failure : "");
  }
  if (test::rank() == 0) fmt::print("{} of {} agree on {} ranks\n", agreed, count, test::ranks());
}

}  // namespace
}  // namespace heddle::oracle
