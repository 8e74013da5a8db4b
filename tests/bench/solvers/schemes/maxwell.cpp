// Yee's scheme in three dimensions, with a dipole and a convolutional PML on each face.
#include <cmath>
#include <vector>

#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class Maxwell : public Solver {
 public:
  explicit Maxwell(const Problem& problem) : e_(vector_field(problem)), h_(vector_field(problem)) {
    record(problem, [&] {
      advance(h_, e_, -courant,
              [](const Grid& u, int axis) { return forward_difference<3>(u, axis); });
      advance(e_, h_, courant,
              [](const Grid& u, int axis) { return backward_difference<3>(u, axis); });
      middle_cell(e_.components[2]) += hd::sin(0.3 * hd::cast<float>(hd::step_index()));
    });
  }

  void start() override {
    for (int k = 0; k < 3; ++k) e_.components[k] = 0.1 * ripple(e_.components[k], k);
    for (Layer& layer : e_.layers) layer.decay.write(decay_profile(layer.side, 0));
    for (Layer& layer : h_.layers) layer.decay.write(decay_profile(layer.side, 0.5));
  }

  void show(Results& results) const override {
    for (int k = 0; k < 3; ++k) {
      results.add_field(numbered("e", k), e_.components[k]);
      results.add_field(numbered("h", k), h_.components[k]);
    }
  }

 private:
  using Grid = hd::Field<float, 3>;
  static constexpr int thickness = 10;
  static constexpr double courant = 0.5;

  struct Layer {
    int axis;
    hd::Side side;
    hd::Array<float> decay;
    std::array<Grid, 2> psi;  // for the two components along the face
  };

  struct VectorField {
    std::vector<Grid> components;
    std::vector<Layer> layers;
  };

  static VectorField vector_field(const Problem& problem) {
    VectorField field;
    for (int axis = 0; axis < 3; ++axis) {
      field.components.push_back(problem.field<float, 3>(hd::Boundary::fixed(0)));
      Extents slab = problem.extents;
      slab[axis] = thickness;
      for (const hd::Side side : {hd::Side::low, hd::Side::high}) {
        field.layers.push_back({axis,
                                side,
                                hd::Array<float>(problem.device, thickness),
                                {Grid(problem.device, slab), Grid(problem.device, slab)}});
      }
    }
    return field;
  }

  static std::vector<float> decay_profile(hd::Side side, double stagger) {
    std::vector<float> decay(thickness);
    for (int i = 0; i < thickness; ++i) {
      const double depth = side == hd::Side::low ? thickness - i - stagger : i + stagger;
      decay[i] = static_cast<float>(std::exp(-1.6 * std::pow(depth / thickness, 3)));
    }
    return decay;
  }

  // Adds `factor` times the curl of `from`, and then the layers' corrections.
  static void advance(VectorField& to, const VectorField& from, double factor, auto difference) {
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      to.components[i] +=
          factor * (difference(from.components[k], j) - difference(from.components[j], k));
    }
    for (Layer& layer : to.layers) {
      const auto slab = [&](const Grid& u) { return u.face(layer.axis, layer.side, thickness); };
      for (const int n : {0, 1}) {
        const int target = (layer.axis + 1 + n) % 3, source = (layer.axis + 2 - n) % 3;
        Grid& psi = layer.psi[n];
        const Real decay = layer.decay.broadcast(psi.shape(), {layer.axis});
        psi = decay * psi + (decay - 1) * difference(slab(from.components[source]), layer.axis);
        slab(to.components[target]) += (n == 0 ? -factor : factor) * psi;
      }
    }
  }

  VectorField e_, h_;
};

}  // namespace

SolverPointer maxwell3d(const Problem& problem) { return std::make_unique<Maxwell>(problem); }

}  // namespace bench::solvers
