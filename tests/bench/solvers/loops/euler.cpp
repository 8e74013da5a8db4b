#include <cmath>

#include "padded.hpp"

namespace bench::loops {
namespace {

constexpr int components = 5;
constexpr std::array names = {"q0", "q1", "q2", "q3", "q4"};

inline float squared(float x) { return x * x; }

inline float weno5(float a, float b, float c, float d, float e) {
  const float rough0 = 13.0F / 12 * squared(a - 2 * b + c) + 0.25F * squared(a - 4 * b + 3 * c);
  const float rough1 = 13.0F / 12 * squared(b - 2 * c + d) + 0.25F * squared(b - d);
  const float rough2 = 13.0F / 12 * squared(c - 2 * d + e) + 0.25F * squared(3 * c - 4 * d + e);
  const float w0 = 0.1F / squared(1e-6F + rough0);
  const float w1 = 0.6F / squared(1e-6F + rough1);
  const float w2 = 0.3F / squared(1e-6F + rough2);
  return (w0 * (2 * a - 7 * b + 11 * c) + w1 * (5 * c - b + 2 * d) + w2 * (2 * c + 5 * d - e)) /
         (6 * (w0 + w1 + w2));
}

inline float pressure(float density, float mx, float my, float mz, float energy) {
  return 0.4F * (energy - 0.5F * (mx * mx + my * my + mz * mz) / density);
}

class Euler : public Twin {
 public:
  explicit Euler(const Start& start) {
    for (int k = 0; k < components; ++k) {
      q_.emplace_back(start, 3, names[k]);
      stage_.emplace_back(start, 3);
      for (Grids& flux : flux_) flux.emplace_back(start, 3);
    }
  }

  void step() override {
    const float dt = 0.8F / top_speed();
    advance(stage_, q_, 1, dt);
    advance(stage_, stage_, 0.25F, dt);
    advance(q_, stage_, 2.0F / 3, dt);
  }

  solvers::Values values() const override {
    solvers::Values fields;
    for (int k = 0; k < components; ++k) fields[names[k]] = q_[k].read();
    return fields;
  }

 private:
  using Grids = std::vector<Padded>;
  static constexpr Offset chunk = 256;

  float top_speed() const {
    std::vector<float> of_row(q_[0].rows());
    q_[0].for_rows([&](Offset row, Offset number) {
      const float *rho = q_[0].data(), *mx = q_[1].data(), *my = q_[2].data(), *mz = q_[3].data(),
                  *e = q_[4].data();
      const Offset end = row + q_[0].width();
      float top = 0;
#pragma omp simd reduction(max : top)
      for (Offset i = row; i < end; ++i) {
        const float sound = std::sqrt(1.4F * pressure(rho[i], mx[i], my[i], mz[i], e[i]) / rho[i]);
        const float speed =
            (std::abs(mx[i]) + std::abs(my[i]) + std::abs(mz[i])) / rho[i] + 3 * sound;
        top = speed > top ? speed : top;
      }
      of_row[number] = top;
    });
    return std::ranges::max(of_row);
  }

  // The fluxes through the high faces of `count` cells from `first` on.
  template <int Axis>
  void find_fluxes(const Grids& from, Offset first, Offset count) {
    float left[components][chunk], right[components][chunk];
    float* flux[components];
    const Offset s = from[0].stride(Axis);
    for (int k = 0; k < components; ++k) {
      const float* q = from[k].data() + first;
      flux[k] = flux_[Axis][k].data() + first;
#pragma omp simd
      for (Offset i = 0; i < count; ++i) {
        left[k][i] = weno5(q[i - 2 * s], q[i - s], q[i], q[i + s], q[i + 2 * s]);
        right[k][i] = weno5(q[i + 3 * s], q[i + 2 * s], q[i + s], q[i], q[i - s]);
      }
    }
#pragma omp simd
    for (Offset i = 0; i < count; ++i) {
      const float p_left = pressure(left[0][i], left[1][i], left[2][i], left[3][i], left[4][i]);
      const float p_right =
          pressure(right[0][i], right[1][i], right[2][i], right[3][i], right[4][i]);
      const float u_left = left[1 + Axis][i] / left[0][i],
                  u_right = right[1 + Axis][i] / right[0][i];
      const float s_left = std::abs(u_left) + std::sqrt(1.4F * p_left / left[0][i]);
      const float s_right = std::abs(u_right) + std::sqrt(1.4F * p_right / right[0][i]);
      const float speed = s_left > s_right ? s_left : s_right;
      for (int k = 0; k < components; ++k) {
        float both = (u_left + speed) * left[k][i] + (u_right - speed) * right[k][i];
        if (k == 1 + Axis) both += p_left + p_right;
        if (k == 4) both += p_left * u_left + p_right * u_right;
        flux[k][i] = 0.5F * both;
      }
    }
  }

  template <int Axis>
  void find_fluxes(const Grids& from) {
    from[0].for_rows([&](Offset row, Offset) {
      const Offset width = from[0].width();
      for (Offset x = 0; x < width; x += chunk)
        find_fluxes<Axis>(from, row + x, std::min(chunk, width - x));
    });
    for (Padded& flux : flux_[Axis]) flux.wrap();
  }

  // to = (1 - share) * q + share * (from + dt * rate(from))
  void advance(Grids& to, Grids& from, float share, float dt) {
    for (Padded& grid : from) grid.wrap();
    find_fluxes<0>(from);
    find_fluxes<1>(from);
    find_fluxes<2>(from);
    const Offset y = q_[0].stride(1), z = q_[0].stride(2);
    for (int k = 0; k < components; ++k) {
      const float *q = q_[k].data(), *old = from[k].data();
      const float *f = flux_[0][k].data(), *g = flux_[1][k].data(), *h = flux_[2][k].data();
      to[k].for_cells([=, next = to[k].data()](Offset i) {
        const float outflow = f[i] - f[i - 1] + g[i] - g[i - y] + h[i] - h[i - z];
        next[i] = (1 - share) * q[i] + share * (old[i] - dt * outflow);
      });
    }
  }

  Grids q_, stage_;
  std::array<Grids, 3> flux_;
};

}  // namespace

TwinPointer euler3d(const Start& start) { return std::make_unique<Euler>(start); }

}  // namespace bench::loops
