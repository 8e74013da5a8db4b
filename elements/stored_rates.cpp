#include "elements/stored_rates.hpp"

#include <algorithm>
#include <bit>
#include <boost/container_hash/hash.hpp>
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
      if (node.shaped != nullptr) made->shaped = made->view()->get();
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

  int place_in(const Inventory& inventory) const {
    return life.expired() ? -1 : inventory.place_of(*address);
  }
};

struct StoredRate {
  std::weak_ptr<Grid> holder;
  std::uint64_t changed_at = 0;  // the holder's, for as long as it holds this
  std::shared_ptr<const RateForm> form;
  std::vector<Mention> grids;  // for the form's stand-ins
};

const FieldAssignment* stencil_assignment(const Statement& statement) {
  const auto* assignment = std::get_if<FieldAssignment>(&statement.action);
  return assignment != nullptr && assignment->value->shift_depth > 0 ? assignment : nullptr;
}

std::size_t digest_of_form(const Inventory& inventory) {
  std::size_t digest = std::hash<std::string>()(inventory.key);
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

  /// It counts once `confirm` has followed.
  void remember(std::span<const Statement> statements, const Inventory& inventory,
                std::size_t digest) {
    const std::shared_ptr<const RateForm>& form = form_of(statements, inventory, digest);
    for (const Inventory::Entry& target : inventory.grids) {
      if (!target.written) continue;
      if (!rates_.contains(target.grid.get()) && std::has_single_bit(rates_.size()))
        std::erase_if(rates_, [](const auto& each) { return each.second.holder.expired(); });
      StoredRate& rate = rates_[target.grid.get()];
      rate.holder = target.grid;
      rate.changed_at = ~std::uint64_t{0};
      rate.form = form;
      rate.grids.resize(inventory.grids.size());
      for (std::size_t k = 0; k < rate.grids.size(); ++k) {
        rate.grids[k].address = inventory.grids[k].grid.get();
        rate.grids[k].life = inventory.grids[k].grid;
      }
    }
  }

  void confirm(const Inventory& inventory) {
    for (const Inventory::Entry& entry : inventory.grids) {
      if (!entry.written) continue;
      if (const auto found = rates_.find(entry.grid.get()); found != rates_.end())
        found->second.changed_at = entry.grid->changed_at;
    }
  }

 private:
  const StoredRate* rate_in(const Grid& grid) const {
    const auto found = rates_.find(&grid);
    if (found == rates_.end()) return nullptr;
    const StoredRate& rate = found->second;
    return !rate.holder.expired() && rate.changed_at == grid.changed_at ? &rate : nullptr;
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
                                         const Inventory& inventory)
    : inventory_(inventory) {
  bool shifts_formula = false;
  for (const Statement& statement : statements) {
    const FieldAssignment* assignment = stencil_assignment(statement);
    if (assignment == nullptr) continue;
    shifts_formula = shifts_formula || assignment->value->shift_depth > 1;
    stores_rates_ = stores_rates_ || !assignment->reduction;
  }
  if (!shifts_formula && !stores_rates_) return;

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
  if (stores_rates_) memory.remember(statements, inventory, form);
}

ImmediateStageCheck::~ImmediateStageCheck() {
  if (!stores_rates_) return;
  const std::scoped_lock lock(rate_memory().mutex);
  rate_memory().confirm(inventory_);
}

}  // namespace heddle::detail
