#include "padded.hpp"

namespace bench::loops {
namespace {

class CahnHilliard : public Twin {
 public:
  explicit CahnHilliard(const Start& start)
      : c_(start, 1, "c"), stage_(start, 1), potential_(start, 1), total_(start, 1) {}

  void step() override {
    constexpr float dt = 0.02F;
    float *c = c_.data(), *stage = stage_.data(), *total = total_.data();
    use_rate(c_, [=](Offset i, float k) {
      total[i] = k;
      stage[i] = c[i] + dt / 2 * k;
    });
    for (const float reach : {dt / 2, dt}) {
      use_rate(stage_, [=](Offset i, float k) {
        total[i] += 2 * k;
        stage[i] = c[i] + reach * k;
      });
    }
    use_rate(stage_, [=](Offset i, float k) { c[i] += dt / 6 * (total[i] + k); });
  }

  solvers::Values values() const override { return {{"c", c_.read()}}; }

 private:
  void use_rate(Padded& from, auto use) {
    const auto laplacian = [y = c_.stride(1)](const float* u, Offset i) {
      return u[i - 1] + u[i + 1] + u[i - y] + u[i + y] - 4 * u[i];
    };
    const float* c = from.data();
    float* potential = potential_.data();
    from.wrap();
    c_.for_cells([=](Offset i) { potential[i] = c[i] * c[i] * c[i] - c[i] - laplacian(c, i); });
    potential_.wrap();
    c_.for_cells([=](Offset i) { use(i, laplacian(potential, i)); });
  }

  Padded c_, stage_, potential_, total_;
};

}  // namespace

TwinPointer cahn_hilliard(const Start& start) { return std::make_unique<CahnHilliard>(start); }

}  // namespace bench::loops
