#pragma once

#include <heddle/io/stl.hpp>
#include <string_view>

namespace heddle::detail {

/// `path` is for errors. The mesh has at least one triangle, and every coordinate is finite.
Mesh parse_stl(std::string_view bytes, std::string_view path);

/// How far apart floats lie at that place.
double float_spacing(double place);
double diagonal_of(const Mesh::Box& box);

}  // namespace heddle::detail
