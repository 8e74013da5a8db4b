#include "padded.hpp"

namespace bench::loops {
namespace {

class Yee : public Twin {
 public:
  explicit Yee(const Start& start)
      : ez_(start, 1, "ez"), hx_(start, 1, "hx"), hy_(start, 1, "hy") {}

  void step() override {
    float *ez = ez_.data(), *hx = hx_.data(), *hy = hy_.data();
    const Offset y = ez_.stride(1);
    ez_.wrap();
    ez_.for_cells([=](Offset i) {
      hx[i] -= 0.5F * (ez[i + y] - ez[i]);
      hy[i] += 0.5F * (ez[i + 1] - ez[i]);
    });
    hx_.wrap();
    hy_.wrap();
    ez_.for_cells([=](Offset i) { ez[i] += 0.5F * (hy[i] - hy[i - 1] - hx[i] + hx[i - y]); });
  }

  solvers::Values values() const override {
    return {{"ez", ez_.read()}, {"hx", hx_.read()}, {"hy", hy_.read()}};
  }

 private:
  Padded ez_, hx_, hy_;
};

}  // namespace

TwinPointer fdtd_bare(const Start& start) { return std::make_unique<Yee>(start); }

}  // namespace bench::loops
