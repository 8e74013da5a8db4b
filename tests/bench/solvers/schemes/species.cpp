// Mass fractions that are scaled to add up to 1.
#include <vector>

#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class Species : public Solver {
 public:
  Species(const Problem& problem, int count) {
    for (int k = 0; k < count; ++k) fractions_.push_back(problem.field<float, 2>());
    record(problem, [&] {
      Real total = 0;
      for (const auto& fraction : fractions_) total = total + fraction;
      for (auto& fraction : fractions_) fraction /= total;
    });
  }

  void start() override {
    int mode = 0;
    for (auto& fraction : fractions_) fraction = 2 + ripple(fraction, mode++);
  }

  void show(Results& results) const override { results.add_field("first", fractions_.front()); }

 private:
  std::vector<hd::Field<float, 2>> fractions_;
};

}  // namespace

SolverPointer species(const Problem& problem, int count) {
  return std::make_unique<Species>(problem, count);
}

}  // namespace bench::solvers
