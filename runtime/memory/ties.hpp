// What is tied to a grid: the user's handles, and the Programs and boundary rules that use it.
#pragma once

#include <mutex>
#include <optional>
#include <thread>

#include "elements/inventory.hpp"

namespace heddle::detail {

/// Orders the making of handles, and the making, running and moving of what they are tied to.
std::uint64_t tie_clock();
std::uint64_t tick_tie_clock();

/// What the grids know of one Field or Scalar.
struct Holding {
  struct Part {
    std::weak_ptr<const View> view;
    std::weak_ptr<Grid> first_grid;  // which may outlive the view
  };
  std::vector<Part> parts;
  bool is_whole = false;
  bool is_maker = false;  // the first handle to its grids
  bool was_moved = false;
  std::atomic<bool> is_held = true;
  std::uint64_t made_at = tie_clock();
  std::thread::id thread = std::this_thread::get_id();

  /// Whether its thread has made no Program and moved no field since, as with any temporary.
  bool is_new() const;
};

/// What the grids know of one Program.
struct TiedProgram : Recording {
  std::uint64_t made_at = 0;
  std::atomic<std::uint64_t> ran_at = 0;
  /// When a handle to it was last moved, and when one of its fields was moved by copying values.
  std::atomic<std::uint64_t> moved_at = 0, left_behind_at = 0;
  /// Why it can run no more, if a move has seen to that.
  std::string failure;

  void for_each_view(Callback<void(const View&)> visit) const;
};
using TiedPrograms = std::vector<std::shared_ptr<TiedProgram>>;

/// What a grid has besides its shape and values.
struct Traits {
  explicit Traits(const Grid& grid);
  bool has_rules() const;
  /// Leaves the grid its own name or rules where these are empty.
  void give_to(const GridRef& grid) const;

  std::string name;
  decltype(Grid::boundary) boundary;
  bool are_cloned;
};

/// Threads that share a grid add to its ties under the mutex. A move is a change, so no other
/// thread uses the grid meanwhile.
struct Ties {
  struct Handle {
    std::weak_ptr<const View> view;
    std::weak_ptr<const Holding> holding;
  };
  /// The handle that owned the grid has turned to another.
  struct Departure {
    std::uint64_t at = 0;
    std::string cause;
    bool is_final = false;  // no handle to the whole is left
  };
  /// The traits of a field that was moved into this one, which kept its own for its Programs.
  struct Offer {
    std::uint64_t at = 0;
    Traits traits;
  };

  TiedPrograms live_programs();
  /// Those of one view, or of any.
  std::vector<std::shared_ptr<const Holding>> live_holdings(const ViewRef& of = {});

  std::mutex mutex;
  std::vector<Handle> handles;
  std::vector<std::weak_ptr<TiedProgram>> programs;
  std::vector<std::weak_ptr<Grid>> ruled;   // whose faces take their values from this
  std::vector<std::weak_ptr<Grid>> stages;  // which keep the same rules as this
  std::atomic<bool> has_had_handle = false;
  bool has_cloned_traits = false;
  bool is_homogeneous = false;  // a stage whose rules have 0 for each of its model's values
  std::uint64_t moved_at = 0;
  std::optional<Departure> departure;
  std::optional<Offer> offer;
};

Ties& ties_of(const Grid& grid);

void tie_handle(const ViewRef& view, const std::shared_ptr<const Holding>& holding);
/// For a grid whose rules have changed.
void tie_rules(const GridRef& grid);
void tie_stage(const GridRef& stage, const Grid& model);
/// Gives the stage its model's rules with 0 for each value, now and whenever those change.
void tie_homogeneous_stage(const GridRef& stage, const Grid& model);
void tie_program(const std::shared_ptr<TiedProgram>& program, const Inventory& inventory);
void untie_program(const TiedProgram& program, const Inventory& inventory);

/// Why a Program cannot use these grids, or nothing.
std::string departure_from(const Inventory& inventory, const TiedProgram& program);

/// Makes all that is tied to `from` use `to`, which has the same cells and device.
void merge_grids(const GridRef& from, const GridRef& to);

}  // namespace heddle::detail
