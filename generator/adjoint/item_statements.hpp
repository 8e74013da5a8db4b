#pragma once

#include "generator/adjoint/model.hpp"

namespace heddle::detail::autodiff {

struct ItemStatements {
  std::vector<Statement> statements = {};
  std::vector<Role> roles = {};
  std::string obstacle = {};  // instead of those
};

/// With its loops unrolled and its branches as selects. They are to be recorded next.
ItemStatements item_statements(const ItemKernel& kernel, Where where);

}  // namespace heddle::detail::autodiff
