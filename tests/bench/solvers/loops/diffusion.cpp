#include <numeric>
#include <utility>

#include "padded.hpp"

namespace bench::loops {
namespace {

class Stencil27 : public Twin {
 public:
  explicit Stencil27(const Start& start) : u_(start, 1, "u"), next_(start, 1) {}

  void step() override {
    u_.for_cells([u = u_.data(), next = next_.data(), y = u_.stride(1),
                  z = u_.stride(2)](Offset i) {
      const auto sides = [&](Offset at) { return u[at - 1] + u[at + 1] + u[at - y] + u[at + y]; };
      const auto diagonals = [&](Offset at) {
        return u[at - y - 1] + u[at - y + 1] + u[at + y - 1] + u[at + y + 1];
      };
      const float faces = sides(i) + u[i - z] + u[i + z];
      const float edges = diagonals(i) + sides(i - z) + sides(i + z);
      const float corners = diagonals(i - z) + diagonals(i + z);
      next[i] = u[i] + 0.1F / 30 * (14 * faces + 3 * edges + corners - 128 * u[i]);
    });
    std::swap(u_, next_);
  }

  solvers::Values values() const override { return {{"u", u_.read()}}; }

 private:
  Padded u_, next_;
};

class Diffusion : public Twin {
 public:
  explicit Diffusion(const Start& start)
      : u_(start, 1, "u"), next_(start, 1), k_(start, 1, "conductivity") {
    k_.mirror();
  }

  void step() override {
    u_.mirror();
    u_.for_cells([u = u_.data(), next = next_.data(), k = k_.data(), y = u_.stride(1),
                  z = u_.stride(2)](Offset i) {
      const auto inflow = [&](Offset from) { return (k[i] + k[from]) * (u[from] - u[i]); };
      next[i] = u[i] + 0.05F * (inflow(i - 1) + inflow(i + 1) + inflow(i - y) + inflow(i + y) +
                                inflow(i - z) + inflow(i + z));
    });
    std::swap(u_, next_);
  }

  solvers::Values values() const override { return {{"u", u_.read()}}; }

 private:
  Padded u_, next_, k_;
};

class Heat : public Twin {
 public:
  explicit Heat(const Start& start) : u_(start, 1, "u"), next_(start, 1), row_energy_(u_.rows()) {}

  void step() override {
    u_.wrap();
    u_.for_rows([this](Offset row, Offset number) {
      const float* u = u_.data() + row;
      float* next = next_.data() + row;
      const Offset width = u_.width(), y = u_.stride(1), z = u_.stride(2);
      float energy = 0;
#pragma omp simd reduction(+ : energy)
      for (Offset i = 0; i < width; ++i) {
        next[i] = u[i] + 0.1F * (u[i - 1] + u[i + 1] + u[i - y] + u[i + y] + u[i - z] + u[i + z] -
                                 6 * u[i]);
        energy += next[i] * next[i];
      }
      row_energy_[number] = energy;
    });
    energy_.push_back(std::reduce(row_energy_.begin(), row_energy_.end()));
    std::swap(u_, next_);
  }

  solvers::Values values() const override { return {{"u", u_.read()}, {"energy", energy_}}; }

 private:
  Padded u_, next_;
  std::vector<double> row_energy_, energy_;
};

}  // namespace

TwinPointer stencil27(const Start& start) { return std::make_unique<Stencil27>(start); }
TwinPointer diffusion(const Start& start) { return std::make_unique<Diffusion>(start); }
TwinPointer heat_energy(const Start& start) { return std::make_unique<Heat>(start); }

}  // namespace bench::loops
