// Fuses across a stencil, by computing a cheap producer again at the neighbouring cell.
#pragma once

#include "generator/schedule/stage.hpp"

namespace heddle::detail {

/// The bits that `read` would find after `store`, from the store's own inputs; or `no_term` if that
/// is dear or cannot be expressed. `read_input` gives the bits at an access.
TermId recompute(Formula& formula, const Store& store, const Access& read, const Shape& shape,
                 Callback<TermId(const Access&)> read_input);

}  // namespace heddle::detail
