#include "elements/places.hpp"

#include "elements/kernel_recorder.hpp"
#include "elements/loose_elements.hpp"

namespace heddle::detail {
namespace {

thread_local KernelPlaces* open_kernel = nullptr;

NodeRef load_again(const Node& load) {
  auto node = new_node(Op::load, load.type, load.bits);
  node->payload = load.payload;
  for (const NodeRef& subscript : load.operands) add_operand(*node, subscript);
  return pin(std::move(node));
}

}  // namespace

KernelPlaces::KernelPlaces() { open_kernel = this; }

KernelPlaces::~KernelPlaces() { open_kernel = nullptr; }

void KernelPlaces::note_effect() { ++open_kernel->effects; }

Place* make_place(const NodeRef& load) {
  if (open_kernel == nullptr) return make_loose_place(load);
  return &open_kernel->places.emplace_back(Place{load, open_kernel->effects});
}

void keep_until_kernel_ends(std::shared_ptr<void> object) {
  if (open_kernel == nullptr) return keep_loose_element(std::move(object));
  open_kernel->objects.push_back(std::move(object));
}

NodeRef read_place(Place& place) {
  if (place.is_loose) return read_loose_place(place);
  // In a loop, a store that is yet to be recorded may come first.
  if (place.effects_before == open_kernel->effects && place.load->scope == current_scope()) {
    return place.load;
  }
  NodeRef fresh_load = load_again(*place.load);
  if (place.is_written) return fresh_load;
  auto choice = new_node(Op::select, place.load->type);
  add_operand(*choice, make_constant(Type::boolean, Number(true)));
  add_operand(*choice, place.load);
  add_operand(*choice, place.load);
  choice->scope = current_scope();
  place.late_reads.push_back({share(std::move(choice)), std::move(fresh_load)});
  return place.late_reads.back().value;
}

void write_place(Place& place, NodeRef value, Where where) {
  record_store(place.is_loose ? read_loose_place(place) : place.load, std::move(value), where);
  place.is_written = true;
  // Nothing looks into a kernel's nodes before its body has been recorded.
  for (const auto& [read, fresh_load] : std::exchange(place.late_reads, {})) {
    auto& operands = const_cast<Node&>(*read).operands;
    operands[1] = operands[2] = fresh_load;
  }
}

}  // namespace heddle::detail
