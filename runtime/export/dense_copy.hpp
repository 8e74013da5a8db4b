// A Program again, for buffers that its caller allocates. A field whose layout the library chose
// becomes dense, and no kernel reaches beyond a field's last cell.
#pragma once

#include <map>
#include <set>

#include "elements/statement.hpp"

namespace heddle::detail {

class DenseCopy {
 public:
  explicit DenseCopy(const Recording& program);

  /// Of the Program or one that it calls.
  const std::shared_ptr<Recording>& copy_of(const Recording& original);
  /// It has no memory.
  const GridRef& copy_of(const Grid& original);
  /// The types that the statements find in the grid's cells, by their first byte.
  std::map<std::int64_t, Type> members_of(const Grid& original) const;

 private:
  void add_swaps(const Recording& program, std::set<const Recording*>& seen);
  /// With itself, all the grids that its buffer may go to.
  std::vector<const Grid*> partners_of(const Grid& grid) const;
  ViewRef copy_of(const View& original);

  std::multimap<const Grid*, const Grid*> swaps_;
  std::map<const Recording*, std::shared_ptr<Recording>> programs_;
  std::map<const Grid*, GridRef> grids_;
  std::map<const Grid*, std::map<std::int64_t, Type>> members_;
};

}  // namespace heddle::detail
