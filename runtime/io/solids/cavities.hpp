#pragma once

#include "runtime/io/solids/rays.hpp"

namespace heddle::detail::solids {

/// For each body, whether it is a cavity: it lies wholly within a solid one, and does not face the
/// same way. The rays are those of all axes.
std::vector<bool> find_cavities(const std::vector<Body>& bodies,
                                std::span<const std::vector<Ray>> rays);

}  // namespace heddle::detail::solids
