// What `a[i]` gives outside a kernel. It is a reference there too, and nothing tells a temporary
// from one that has been named. So the object stays, but lets go of its fields once it has been
// read and no statement or expression has its value any more.
#pragma once

#include "elements/places.hpp"

namespace heddle::detail {

void keep_loose_element(std::shared_ptr<void> object);
/// For the latest object. It takes over the contents of a new `load`, which that would keep alive.
Place* make_loose_place(const NodeRef& load);
/// Throws if the place has let go.
NodeRef read_loose_place(Place& place);
/// Of this thread.
void release_spent_elements();

}  // namespace heddle::detail
