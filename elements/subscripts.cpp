#include "elements/subscripts.hpp"

#include "elements/node_walk.hpp"
#include "elements/recorder.hpp"

namespace heddle::detail {
namespace {

NodeRef read_of_first_cell(const View& view) {
  View cell = view;
  cell.shape = {};
  cell.placement.axes = {};
  return read_node(std::make_shared<const View>(std::move(cell)));
}

}  // namespace

NodeRef subscripted_read(const std::variant<ViewRef, ScratchRef>& memory,
                         std::span<const NodeRef> subscripts, std::uint64_t bits) {
  NodeRef list = subscripts.front();
  for (const NodeRef& next : subscripts.subspan(1)) {
    auto pair = new_node(Op::load, Type::i64, sound_access);
    add_operand(*pair, std::move(list));
    add_operand(*pair, next);
    list = share(std::move(pair));
  }
  const ViewRef* view = std::get_if<ViewRef>(&memory);
  const Type stored =
      view != nullptr ? (*view)->placement.type : std::get<ScratchRef>(memory)->stored;
  auto node = new_node(Op::load, loaded_type(stored), bits);
  std::visit([&](const auto& each) { node->payload = each; }, memory);
  if (view != nullptr && (*view)->shape.cells() > 0) add_operand(*node, read_of_first_cell(**view));
  add_operand(*node, std::move(list));
  return share(std::move(node));
}

std::vector<NodeRef> subscripts_of(const Node& read) {
  std::vector<NodeRef> subscripts(read.bounds().rank, read.operands.back());
  for (std::size_t axis = subscripts.size(); --axis > 0;) {
    subscripts[axis - 1] = subscripts[axis]->operands[0];
    subscripts[axis] = subscripts[axis]->operands[1];
  }
  return subscripts;
}

bool has_subscripted_read(const Node& root) {
  bool has = false;
  NodeWalk().add(root, [&](const Node& node) { has = has || is_subscripted_read(node); });
  return has;
}

}  // namespace heddle::detail
