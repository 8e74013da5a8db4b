// What a cascade asks of each cell, whatever the shape of its tiles.
#pragma once

#include "generator/transform/cascade.hpp"

namespace heddle::detail {

struct CascadeTraits {
  CascadeTraits(const Cascade& cascade, const Target& target);

  KernelWork work;
  int rank = 0;
  double written_bytes = 0;
  /// The vector width of a tile if no option pins it.
  int natural_width = 1;

  // Of what every cell does.
  double levels = 0;  // that compute
  double cost = 0;
  double branching_operations = 0;  // divisions and roots, which branch for extreme operands
  double estimates = 0;             // in place of those, where several share a branch
  /// By coordinates: along x, along y in 3D, and along the stream.
  std::array<double, 3> choices{};
  double choices_in_every_lane = 0;  // instead of those: by a range of cells, as for a view
  double direct_reads = 0;           // of memory, with no load ahead
  double loaded_words = 0;
  double results = 0;
  double emissions = 0;
  double totals = 0;
  double value_accesses = 0;
  double live_words = 0;    // within a level
  double widest_level = 0;  // in the words of its values

  // Of the parts that most cells skip.
  double guards = 0;
  double rare_guards = 0;
  double guarded_terms = 0;
  double often_guarded_terms = 0;  // that are not rare
};

}  // namespace heddle::detail
