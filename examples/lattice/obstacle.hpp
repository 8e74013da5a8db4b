// Puts a ball, a picture or a mesh into the tunnel, where Schäfer and Turek have their cylinder.
#pragma once

#include <algorithm>
#include <heddle/heddle.hpp>
#include <numeric>

namespace example {

// In cells. `span` is the obstacle's longest side.
struct Placement {
  std::array<std::int64_t, 3> shape;
  double span;

  std::array<double, 3> centre() const {
    const double height = shape[1] - 2.0;
    return {0.5 + height * 0.15 / 0.41 + span / 2, 0.5 + height * 0.2 / 0.41, (shape[2] - 1) / 2.0};
  }
};

inline heddle::Field<bool, 3> ball(const heddle::Device& device, const Placement& at) {
  heddle::Field<bool, 3> mask(device, at.shape);
  const auto cell = heddle::vec(mask.index(0), mask.index(1), mask.index(2));
  mask = heddle::norm(heddle::cast<float>(cell) - at.centre()) < at.span / 2;
  return mask;
}

// The dark part of a picture, whatever margin it has.
inline heddle::Field<bool, 3> from_png(const heddle::Device& device, const Placement& at,
                                       const std::string& path) {
  const auto dark = heddle::load_png_mask(device, path);
  const std::int64_t inked = heddle::count(dark).get();
  if (inked == 0 || inked == dark.size()) {
    throw std::runtime_error(path + " shows no dark shape on a light or transparent ground");
  }
  std::array<double, 2> middle{};
  double longest = 0;
  for (int axis = 0; axis < 2; ++axis) {
    const double low = heddle::min(heddle::select(dark, dark.index(axis), dark.size())).get();
    const double high = heddle::max(heddle::select(dark, dark.index(axis), 0)).get() + 1;
    middle[axis] = (low + high) / 2;
    longest = std::max(longest, high - low);
  }
  heddle::Field<bool, 3> mask(device, at.shape);
  heddle::for_each({at.shape[0], at.shape[1]}, [&](heddle::Index x, heddle::Index y) {
    const auto pixel = [&](int axis, const heddle::Index& cell) {
      const auto offset = (heddle::cast<float>(cell) - at.centre()[axis]) * (longest / at.span);
      return heddle::cast<std::int64_t>(middle[axis] + offset, heddle::Rounding::down);
    };
    const heddle::Index column = pixel(0, x), row = pixel(1, y);
    heddle::if_(column >= 0 && column < dark.shape()[0] && row >= 0 && row < dark.shape()[1],
                [&] { mask.at(x, y, 0) = dark.at(column, row); });
  });
  return mask;
}

// A mesh in any units.
inline heddle::Field<bool, 3> from_stl(const heddle::Device& device, const Placement& at,
                                       const std::string& path) {
  const heddle::Mesh mesh = heddle::load_stl(path);
  const auto [low, high] = mesh.bounds();
  const double spacing = std::max({high[0] - low[0], high[1] - low[1], high[2] - low[2]}) / at.span;
  heddle::Geometry geometry{.spacing = {spacing, spacing, spacing}};
  for (int axis = 0; axis < 3; ++axis) {
    geometry.origin[axis] =
        std::midpoint<double>(low[axis], high[axis]) - spacing * at.centre()[axis];
  }
  heddle::Field<bool, 3> mask(device, at.shape);
  try {
    heddle::voxelise(mask, mesh, geometry);
  } catch (const heddle::Error& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
  return mask;
}

}  // namespace example
