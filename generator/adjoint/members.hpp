// The unit that has a derivative: one number of each cell of a grid.
#pragma once

#include <map>

#include "generator/adjoint/model.hpp"

namespace heddle::detail::autodiff {

using MemberId = int;
/// One for each member.
using MemberFlags = std::vector<bool>;

struct Member {
  GridRef grid;
  std::int64_t offset = 0;
  Type type = Type::u8;
  /// A bit for each axis along which a field with its values or derivatives must be periodic.
  std::uint8_t wraps = 0;

  /// Only a model has its grid.
  bool is_virtual() const { return !grid->residence; }
  bool overlaps(const Placement& other) const {
    return offset < other.byte_offset + size_of(other.type) &&
           other.byte_offset < offset + size_of(type);
  }
  std::int64_t bytes() const { return grid->shape.cells() * size_of(type); }
};

class Members {
 public:
  /// Adds it if it is new.
  MemberId of(const GridRef& grid, std::int64_t offset, Type type);
  MemberId of(const View& view) {
    return of(view.grid, view.placement.byte_offset, view.placement.type);
  }
  std::vector<MemberId> of(const Grid& grid) const;
  Member& operator[](MemberId member) { return all_[member]; }
  const Member& operator[](MemberId member) const { return all_[member]; }
  int size() const { return static_cast<int>(all_.size()); }

  /// Adds those that the model uses, or that its swaps and copies move to or from known ones.
  void learn_from(const Model& model);

 private:
  void match(const GridRef& from, std::int64_t from_offset, const GridRef& to,
             std::int64_t to_offset, std::int64_t bytes);

  std::vector<Member> all_;
  std::multimap<const Grid*, MemberId> by_grid_;
};

/// The read, if the node moves bits that may belong to several members.
const Access* copied_words(const StepGraph& graph, const GraphNode& node);

}  // namespace heddle::detail::autodiff
