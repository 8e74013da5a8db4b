#include "elements/stored_rates.hpp"

#include <algorithm>
#include <bit>
#include <boost/container_hash/hash.hpp>
#include <cstring>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "elements/stage_signs.hpp"

namespace heddle::detail {
namespace {

/// Beyond these, what is kept to save time is dropped and found again.
constexpr std::size_t max_kept_nodes = 200'000, max_cleared = 16'384;

/// Copies assignments onto other grids. The copies serve only the search for stages.
class Transplant {
 public:
  std::unordered_map<const Grid*, GridRef> replacements;

  FieldAssignment operator()(const FieldAssignment& assignment) {
    const auto is_done = [&](const Node& node) { return copies_.contains(&node); };
    visit_operands_first(*assignment.value, is_done,
                         [&](const Node& node) { copies_.emplace(&node, copy(node)); });
    return {copy(*assignment.target), copies_.at(assignment.value.get()), std::nullopt};
  }

  std::size_t nodes() const { return copies_.size(); }

 private:
  ViewRef copy(View view) const {
    if (const auto found = replacements.find(view.grid.get()); found != replacements.end())
      view.grid = found->second;
    return std::make_shared<const View>(std::move(view));
  }

  NodeRef copy(const Node& node) const {
    auto made = new_node(node.op, node.type, node.bits);
    made->is_argument = node.is_argument;
    made->shift_depth = node.shift_depth;
    if (const auto* offsets = std::get_if<Coordinates>(&node.payload)) made->payload = *offsets;
    if (const ViewRef* view = node.view()) {
      made->payload = copy(**view);
      if (node.shaped != nullptr && node.op != Op::load) made->shaped = made->view()->get();
    }
    for (const NodeRef& operand : node.operands) {
      made->operands.push_back(copies_.at(operand.get()));
      if (made->shaped == nullptr) made->shaped = made->operands.back()->shaped;
    }
    return NodeRef(made.release());
  }

  std::unordered_map<const Node*, NodeRef> copies_;
};

/// The assignments of stencils among statements of one form, on grids that have no memory.
struct RateForm {
  std::size_t digest = 0;
  std::vector<FieldAssignment> assignments;
  std::vector<GridRef> stand_ins;  // in the order of the inventory
};

/// A grid that may be gone.
struct Mention {
  const Grid* address = nullptr;
  std::weak_ptr<Grid> life;

  void assign(const GridRef& grid) {
    if (address == grid.get() && !life.expired()) return;  // as in any loop, and far faster
    address = grid.get();
    life = grid;
  }

  int place_in(const Inventory& inventory) const {
    return life.expired() ? -1 : inventory.place_of(*address);
  }
};

struct StoredRate {
  Mention holder;
  std::atomic<std::uint64_t> changed_at = 0;  // the holder's, for as long as it holds this
  std::shared_ptr<const RateForm> form;
  std::vector<Mention> grids;  // for the form's stand-ins
};

const FieldAssignment* stencil_assignment(const Statement& statement) {
  const auto* assignment = std::get_if<FieldAssignment>(&statement.action);
  return assignment != nullptr && assignment->value->shift_depth > 0 ? assignment : nullptr;
}

/// Each launch pays for it, and four words at a time are much faster than `std::hash`.
std::size_t digest_of_key(std::string_view key) {
  std::array<std::uint64_t, 4> lanes{}, words{};
  for (; key.size() >= sizeof words; key.remove_prefix(sizeof words)) {
    std::memcpy(words.data(), key.data(), sizeof words);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < lanes.size(); ++k)
      lanes[k] = std::rotl((lanes[k] + words[k] + 1) * 0x9E37'79B9'7F4A'7C15, 31);
  }
  return boost::hash_value(lanes) + std::hash<std::string_view>()(key);
}

std::size_t digest_of_form(const Inventory& inventory) {
  std::size_t digest = digest_of_key(inventory.key);
  // With a time step of 0, no stage has two meanings.
  for (const Node* number : inventory.numbers) digest = 31 * digest + (number->bits == 0 ? 1 : 0);
  return digest;
}

class RateMemory {
 public:
  std::mutex mutex;
  /// Digests of the statements in which a search has found nothing.
  std::unordered_set<std::size_t> cleared;

  /// Of the rates that the grids hold, and of which of these grids they were made.
  std::size_t digest_of_rates(const Inventory& inventory) const {
    std::size_t digest = 0;
    for (const Inventory::Entry& entry : inventory.grids) {
      const StoredRate* rate = rate_in(*entry.grid);
      boost::hash_combine(digest, rate != nullptr ? rate->form->digest : 0);
      if (rate == nullptr) continue;
      for (const Mention& grid : rate->grids) boost::hash_combine(digest, grid.place_in(inventory));
    }
    return digest;
  }

  /// The assignments that gave the grids their values.
  std::vector<FieldAssignment> recall(const Inventory& inventory) const {
    std::vector<FieldAssignment> assignments;
    for (const Inventory::Entry& entry : inventory.grids) {
      const StoredRate* rate = rate_in(*entry.grid);
      if (rate == nullptr) continue;
      Transplant transplant;
      for (std::size_t k = 0; k < rate->grids.size(); ++k) {
        if (const int place = rate->grids[k].place_in(inventory); place >= 0)
          transplant.replacements[rate->form->stand_ins[k].get()] = inventory.grids[place].grid;
      }
      for (const FieldAssignment& each : rate->form->assignments) {
        FieldAssignment assignment = transplant(each);
        if (assignment.target->grid == entry.grid) assignments.push_back(std::move(assignment));
      }
    }
    return assignments;
  }

  /// Gives the rate's `changed_at`, which is to be set once the grid holds it.
  std::atomic<std::uint64_t>& remember(const GridRef& holder, std::span<const Statement> statements,
                                       const Inventory& inventory, std::size_t digest) {
    const auto [entry, is_new] = rates_.try_emplace(holder.get());
    StoredRate& rate = entry->second;
    rate.holder.assign(holder);
    if (!rate.form || rate.form->digest != digest)
      rate.form = form_of(statements, inventory, digest);
    rate.grids.resize(inventory.grids.size());
    for (std::size_t k = 0; k < rate.grids.size(); ++k)
      rate.grids[k].assign(inventory.grids[k].grid);
    if (is_new && std::has_single_bit(rates_.size()))
      std::erase_if(rates_, [](const auto& each) { return each.second.holder.life.expired(); });
    return rate.changed_at;
  }

 private:
  const StoredRate* rate_in(const Grid& grid) const {
    const auto found = rates_.find(&grid);
    if (found == rates_.end()) return nullptr;
    const StoredRate& rate = found->second;
    return !rate.holder.life.expired() && rate.changed_at == grid.changed_at ? &rate : nullptr;
  }

  const std::shared_ptr<const RateForm>& form_of(std::span<const Statement> statements,
                                                 const Inventory& inventory, std::size_t digest) {
    if (const auto known = forms_.find(digest); known != forms_.end()) return known->second;
    if (kept_nodes_ > max_kept_nodes) {
      forms_.clear();
      kept_nodes_ = 0;
    }
    auto form = std::make_shared<RateForm>();
    form->digest = digest;
    Transplant transplant;
    for (const Inventory::Entry& entry : inventory.grids) {
      form->stand_ins.push_back(std::make_shared<Grid>());
      transplant.replacements[entry.grid.get()] = form->stand_ins.back();
    }
    for (const Statement& statement : statements) {
      const FieldAssignment* assignment = stencil_assignment(statement);
      if (assignment != nullptr && !assignment->reduction)
        form->assignments.push_back(transplant(*assignment));
    }
    kept_nodes_ += transplant.nodes();
    return forms_.emplace(digest, std::move(form)).first->second;
  }

  std::unordered_map<const Grid*, StoredRate> rates_;
  std::unordered_map<std::size_t, std::shared_ptr<const RateForm>> forms_;
  std::size_t kept_nodes_ = 0;
};

/// Never destroyed, since statements may run in the destructors of other statics.
RateMemory& rate_memory() {
  static auto* const memory = new RateMemory;
  return *memory;
}

}  // namespace

ImmediateStageCheck::ImmediateStageCheck(std::span<const Statement> statements,
                                         const Inventory& inventory) {
  bool shifts_formula = false, stores_rates = false;
  for (const Statement& statement : statements) {
    const FieldAssignment* assignment = stencil_assignment(statement);
    if (assignment == nullptr) continue;
    shifts_formula = shifts_formula || assignment->value->shift_depth > 1;
    stores_rates = stores_rates || !assignment->reduction;
  }
  if (!shifts_formula && !stores_rates) return;

  const std::size_t form = digest_of_form(inventory);
  RateMemory& memory = rate_memory();
  std::unique_lock lock(memory.mutex);
  if (shifts_formula) {
    const std::size_t digest =
        boost::hash_value(std::pair(form, memory.digest_of_rates(inventory)));
    if (!memory.cleared.contains(digest)) {
      const std::vector<FieldAssignment> stored = memory.recall(inventory);
      lock.unlock();
      refuse_unclear_stages(statements, false, stored);
      lock.lock();
      if (memory.cleared.size() >= max_cleared) memory.cleared.clear();
      memory.cleared.insert(digest);
    }
  }
  if (!stores_rates) return;
  for (const Inventory::Entry& entry : inventory.grids) {
    if (entry.written)
      stored_.emplace_back(entry.grid.get(),
                           &memory.remember(entry.grid, statements, inventory, form));
  }
}

ImmediateStageCheck::~ImmediateStageCheck() {
  for (const auto& [grid, changed_at] : stored_)
    changed_at->store(grid->changed_at, std::memory_order_relaxed);
}

}  // namespace heddle::detail
