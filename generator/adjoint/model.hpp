// Statements as they are differentiated. A `for_each` has become whole-field statements over its
// items, which is the same as long as it has no race.
//
//   for_each(n, [&](Index i) { if_(c[i], [&] { u[at[i]] += w[i]; }); });
//
//   ->  three operands over n:  at[x], c[x], w[x];  and a scatter that adds to u
#pragma once

#include "elements/substitute.hpp"
#include "generator/context.hpp"
#include "generator/graph/step_graph.hpp"

namespace heddle::detail::autodiff {

/// What a statement of a model stands for.
struct Role {
  enum class Kind : std::uint8_t {
    plain,
    operand,  // of the next scatter: its subscripts in the grid, its condition, and its value
    scatter,
    opaque,
    linear,  // a substitute's map
    given    // it has this derivative, but its value comes from the statements themselves
  };
  Kind kind = Kind::plain;
  ViewRef target = {};  // of a scatter
  bool adds = false;
  bool is_inner = false;      // a part of a substitute, whose value no run holds
  std::string obstacle = {};  // what an opaque statement is, or has
  std::shared_ptr<const Substitute> map = {};
  /// What the map reads and writes. A coefficient that is a literal or absent has no field.
  std::vector<ViewRef> sources = {}, coefficients = {}, results = {};
  std::vector<ViewRef> preconditioned = {};
  int statement = 0;  // of the originals
};

/// Some statements of a model, which are to be recorded next.
struct ModelPart {
  std::vector<Statement> statements = {};
  std::vector<Role> roles = {};
  std::string obstacle = {};  // instead of those
};

/// Records the model of a list of statements, and gives a role for each statement of it.
std::vector<Role> record_model(std::span<const Statement> originals);

struct Model {
  Model(std::span<const Statement> originals, const Options& options, const Target& target);

  std::vector<Statement> statements;
  std::vector<Role> roles;
  StepGraphRef graph;
  std::map<const Scratch*, ScratchRef> tables;
  bool has_fma;
};

}  // namespace heddle::detail::autodiff
