// The arrays and variables of one job, as a work-item reaches them.
#pragma once

#include <heddle/elements/control.hpp>

#include "replay/aliasing.hpp"
#include "replay/replay.hpp"

namespace acl::detail {

/// An array's values from before the kernel.
struct Snapshot {
  Accesses::Hazard hazard;
  core::ViewRef view;
};

/// A variable of the work-item, which starts at zero.
class Temporary {
 public:
  explicit Temporary(core::Type type);
  Value get() const { return {core::record_load(scratch_, {}), type_}; }
  void set(const Value& value) const {
    core::record_store(get().node, converted(value, type_).node);
  }

 private:
  core::Type type_;
  core::ScratchRef scratch_;
};

/// Who a work-item is, among how many.
struct WorkItem {
  core::NodeRef item;
  std::int64_t items;
  /// Null outside a kernel with groups.
  core::NodeRef group;
  std::int64_t groups;
  /// The items of merged kernels: those that come before this one's, and all.
  std::int64_t items_before;
  std::int64_t launch_items;
};

class ItemMemory {
 public:
  /// Declares what `used` lists.
  ItemMemory(const Setting& setting, const Survey& used, const WorkItem& self,
             const std::vector<Snapshot>& snapshots, Accesses& accesses);

  const Temporary& variable(const Formula& memory) const { return variables_.at(&memory); }

  // Where the subscript is known to leave the array, a load gives 0 and a store is left out, or
  // throws if every item would make it.
  Value load(const Formula& array, const Value& subscript);
  void store(const Formula& array, const Value& subscript, const Value& value, bool is_certain);
  Value atomic(std::string_view name, const Formula& array, const Value& subscript,
               const Value& value, bool is_certain);
  /// For text, which may do anything with it.
  core::ViewRef lend(const Formula& array);

 private:
  struct Position {
    core::NodeRef node;
    std::optional<Affine> affine;
    /// Null unless it is known that some items are outside.
    core::NodeRef is_inside = {};
  };

  void declare_private_array(const Formula& array, bool is_written);
  core::NodeRef node_of(const Affine& affine) const;
  /// The least and the greatest value, variables aside.
  std::pair<std::int64_t, std::int64_t> range_of(const Affine& affine) const;
  Position position(const Formula& array, const Value& subscript) const;
  core::NodeRef element(const Formula& array, const core::NodeRef& position) const;
  Value read(const Formula& array, const Position& at) const;
  void write(const Formula& array, const Position& at, bool is_certain,
             core::Callback<void()> effect);

  const Setting& setting_;
  const WorkItem& self_;
  const std::vector<Snapshot>& snapshots_;
  Accesses& accesses_;
  std::unordered_map<const Formula*, Temporary> variables_;
  std::unordered_map<const Formula*, core::ScratchRef> arrays_;
};

}  // namespace acl::detail
