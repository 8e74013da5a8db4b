#include "generator/transform/cut_for_ranks.hpp"

#include <algorithm>
#include <set>

#include "generator/graph/graph_writer.hpp"

namespace heddle::detail {
namespace {

class Cutter {
 public:
  Cutter(const StepGraph& graph, const CutRequest& request) : graph_(graph), request_(request) {
    std::vector<const Grid*> reduced;
    for (int time = 0; time < graph.size(); ++time) {
      const auto is_used = [&](const Grid* grid) {
        return std::ranges::binary_search(graph.users_of(*grid), time);
      };
      if (starts_segment(time) || std::ranges::any_of(reduced, is_used)) {
        starts_.insert(time);
        reduced.clear();
      }
      if (graph[time].kind == GraphNode::Kind::reduce) reduced.push_back(graph[time].target().grid);
    }
    for (std::size_t known = 0; std::exchange(known, starts_.size()) < starts_.size();) {
      keep_old_versions();  // a new cut may age other reads
    }
  }

  std::vector<StepGraphRef> segments() const {
    std::vector<StepGraphRef> segments;
    for (auto start = starts_.begin(); start != starts_.end(); ++start) {
      if (StepGraphRef copies = copies_at(*start)) segments.push_back(std::move(copies));
      const auto next = std::next(start);
      segments.push_back(segment(*start, next == starts_.end() ? graph_.size() : *next));
    }
    return segments;
  }

 private:
  /// The time just before which a version is copied, and the place of its grid.
  using CopyKey = std::pair<int, int>;

  bool starts_segment(int time) const {
    const auto stands_alone = [](const GraphNode& node) { return node.items || node.body; };
    const GraphNode& node = graph_[time];
    if (time == 0 || stands_alone(node) || stands_alone(graph_[time - 1])) return true;
    const int start = *starts_.rbegin();
    return node.is_over_cells() && std::ranges::any_of(request_.remote_reads(node), [&](TermId id) {
             const Access& read = graph_.edge(id);
             return read.version != graph_.version_at(*read.grid, start) &&
                    graph_.last_held(read, time) >= start;
           });
  }

  /// If the version has left its grid before the node's segment starts.
  std::optional<CopyKey> copy_for(const Access& read, int time) const {
    const int held = graph_.last_held(read, time);
    if (held >= *std::prev(starts_.upper_bound(time))) return std::nullopt;
    return CopyKey{held, graph_.place_of(*read.grid)};
  }

  void keep_old_versions() {
    for (int time = 0; time < graph_.size(); ++time) {
      for (const TermId read : graph_[time].reads) {
        const auto key = copy_for(graph_.edge(read), time);
        if (!key || copies_.contains(*key)) continue;
        starts_.insert(key->first);
        copies_[*key] = request_.make_like(graph_.inventory().grids[key->second].grid);
      }
    }
  }

  StepGraphRef copies_at(int time) const {
    Inventory pairs;
    for (const auto& [key, copy] : copies_) {
      if (key.first != time) continue;
      pairs.grids.insert(pairs.grids.end(), {{graph_.inventory().grids[key.second].grid}, {copy}});
    }
    if (pairs.grids.empty()) return nullptr;
    GraphWriter writer(pairs, false);
    for (int place = 0; place < std::ssize(pairs.grids); place += 2) {
      const Grid &from = *pairs.grids[place].grid, &to = *pairs.grids[place + 1].grid;
      writer.add_copy(whole_access(from, place), whole_access(to, no_version), from.shape);
    }
    return writer.finish();
  }

  Inventory inventory_of(int begin, int end) const {
    Inventory inventory{.grids = {}, .numbers = graph_.inventory().numbers, .key = {}};
    std::set<const Grid*> listed;
    const auto list = [&](const GridRef& grid) {
      if (listed.insert(grid.get()).second) inventory.grids.push_back({grid});
    };
    for (int time = begin; time < end; ++time) {
      for (const Access& write : graph_[time].writes) list(graph_.entry_of(*write.grid).grid);
      for (const TermId id : graph_[time].reads) {
        const auto key = copy_for(graph_.edge(id), time);
        list(key ? copies_.at(*key) : graph_.entry_of(*graph_.edge(id).grid).grid);
      }
    }
    return inventory;
  }

  StepGraphRef segment(int begin, int end) const {
    GraphWriter writer(inventory_of(begin, end), graph_.runs_at_once());
    NodeCopier copier(graph_, writer);
    for (const auto& [key, copy] : copies_) {
      if (writer.graph().place_of(*copy) >= 0)
        copier.locate(*graph_.inventory().grids[key.second].grid, key.first, *copy);
    }
    for (const auto& entry : writer.graph().inventory().grids) {
      if (graph_.place_of(*entry.grid) >= 0) copier.locate(*entry.grid, begin, *entry.grid);
    }
    for (int time = begin; time < end; ++time) {
      const GraphNode& node = graph_[time];
      if (node.kind == GraphNode::Kind::swap) {
        writer.add_swap(*node.writes[0].grid, *node.writes[1].grid, node.where);
      } else {
        writer.add(copier.copy(node, [&](TermId id) { return copier.located(graph_.edge(id)); }));
      }
      for (const Access& write : node.writes) copier.locate(*write.grid, time + 1, *write.grid);
    }
    return writer.finish();
  }

  const StepGraph& graph_;
  const CutRequest& request_;
  std::set<int> starts_;
  std::map<CopyKey, GridRef> copies_;
};

}  // namespace

std::vector<StepGraphRef> cut_for_ranks(const StepGraph& graph, const CutRequest& request) {
  return Cutter(graph, request).segments();
}

}  // namespace heddle::detail
