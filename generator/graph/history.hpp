// Numbers the versions that grids take as statements run, and finds how long each is needed.
#pragma once

#include <unordered_map>

#include "elements/inventory.hpp"
#include "generator/graph/access.hpp"

namespace heddle::detail {

class History {
 public:
  /// The first version of each grid is its place in the inventory. Statements that run now are
  /// simultaneous: all of them read the first versions. Statements that have been moved need
  /// their places as recorded.
  History(std::span<const Statement> statements, const Inventory& inventory, bool simultaneous,
          std::span<const int> recorded_at = {});

  /// What `grid` holds before statement `time`.
  Version version_at(const Grid& grid, std::size_t time) const;
  /// What a read node sees of `grid`, which is its own or one that its boundary rules use.
  Version version_seen(const Node& read, const Grid& grid) const;
  /// The last statement that needs the version, or -1.
  int last_read(Version version) const { return last_read_[version]; }
  /// The grid's place in the inventory, or -1 for a temporary.
  int place_of(const Grid& grid) const;
  bool is_private(const Grid& grid) const { return inventory_.grids[place_of(grid)].is_private; }
  /// Whether nothing can see the grid's memory from that statement until it is all overwritten.
  bool is_unseen_after(const Grid& grid, int statement);
  /// The statements that read, write or swap the grid, in order.
  const std::vector<int>& users_of(const Grid& grid);
  /// The grids that a statement writes.
  const std::vector<const Grid*>& written_by(int statement) const { return written_[statement]; }

  /// The same memory as a blocked grid, with each slot of a row as a cell.
  const Grid& slots_of(const Grid& blocked);
  /// A grid that belongs to the plan, for one version that `statement` reads.
  Access add_temporary(std::string name, Type type, const Shape& shape, int statement);

 private:
  struct Change {
    std::size_t time = 0;
    Version version = no_version;
    std::size_t recorded_time = 0;
  };

  using Users = std::vector<std::vector<int>>;  // for each grid

  /// Fills in `users` if it is empty.
  const Users& list_users(Users& users, bool with_operands) const;
  Version new_version(int last_read = -1);
  void add_writes(const Statement& statement, std::size_t position, std::size_t recorded_at);
  void find_last_reads(std::span<const Statement> statements);

  std::span<const Statement> statements_;
  const Inventory& inventory_;
  bool simultaneous_;
  Users users_;
  Users direct_users_;  // without the assignments that only read the grid
  std::unordered_map<const Grid*, int> places_;
  std::vector<std::vector<Change>> changes_;
  std::vector<std::vector<const Grid*>> written_;
  std::vector<int> last_read_;
  std::vector<GridRef> temporaries_;
  std::unordered_map<const Grid*, GridRef> slot_grids_;
};

}  // namespace heddle::detail
