// Each work-item eliminates the inside of one chunk in registers. If one group holds a whole line,
// it solves for the joints by cyclic reduction, and each cell is read once and written once.
// Otherwise the joints form shorter lines, which are solved in the same way, and a second pass
// eliminates again: that moves less memory than storing the factors would. Every system counts as
// cyclic here, with 0 for the outermost coefficients where it is not.
#include "runtime/solvers/tridiagonal_lines.hpp"

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/solvers/tridiagonal_team.hpp"
#include "runtime/solvers/tridiagonal_walk.hpp"

namespace heddle::detail::algorithms::tridiagonal {
namespace {

void solve_in_one_pass(const Lines& lines, const Cut& cut) {
  Member::for_each(lines, cut, [&](Member& member) {
    Pivots pivots(lines.may_be_regular);
    const auto show = [&](const Between& own) {
      member.show({pivots.checked(own.constant), own.by_before, own.by_after});
    };
    const auto seen_at = [&](std::int64_t offset) {
      const Values seen = member.seen_at(offset);
      return Between{seen[0], seen[1], seen[2]};
    };
    const Chunk chunk(member.read_rows(), member.is_short(), pivots);
    show(chunk.first());
    Row row = joined(chunk.joint(), seen_at(1));
    if (cut.chunks > 1) {
      Between own = isolated(row, pivots);
      for (std::int64_t reach = 1; reach < cut.chunks; reach *= 2) {
        show(own);
        const Between before = seen_at(-reach), after = seen_at(reach);
        own = widened(before, own, after, pivots);
      }
      row = {-own.by_before, Value(1).as(own.constant.type()), -own.by_after, own.constant};
    }
    // Both neighbours are now the joint itself, once round the line.
    const Value inverse = pivots.inverse(row.lower + row.diagonal + row.upper);
    const Value joint = pivots.checked(row.right * inverse);
    member.show({joint});
    member.write(
        checked_finite(chunk.solution(member.seen_at(-1)[0], joint), lines.result->placement.type));
  });
}

/// What each chunk gives to the system of the joints: its joint's row, and its first cell.
class Joints {
 public:
  Joints(const Lines& lines, const Cut& cut) : lines_(lines), cut_(cut) {
    for (ViewRef& part : parts_) part = new_field();
    Member::for_each(lines, cut, [&](Member& member) {
      Pivots pivots(lines.may_be_regular);
      const Chunk chunk(member.read_rows(), member.is_short(), pivots);
      const Row& joint = chunk.joint();
      const Between first = chunk.first();
      const Values values{pivots.checked(joint.lower),
                          joint.diagonal,
                          joint.upper,
                          joint.right,
                          first.constant,
                          first.by_before,
                          first.by_after};
      for (std::size_t k = 0; k < parts_.size(); ++k) member.write_for_chunk(parts_[k], values[k]);
    });
  }

  ViewRef solved() const {
    const auto column = [&](Value Row::*part) {
      return Column{[this, part](const Values& cell) { return row_at(cell).*part; }};
    };
    const Lines shorter{.result = new_field(),
                        .axis = lines_.axis,
                        .columns = {column(&Row::lower), column(&Row::diagonal),
                                    column(&Row::upper), column(&Row::right)},
                        .end_row = {},
                        .where = lines_.where};
    solve_lines(shorter);
    return shorter.result;
  }

 private:
  ViewRef new_field() const {
    Shape shape = lines_.result->shape;
    shape.extents[lines_.axis] = cut_.chunks;
    return workspace(device_of(lines_.result), loaded_type(lines_.result->placement.type),
                     shape.used());
  }

  Row row_at(const Values& cell) const {
    Values next = cell;
    next[lines_.axis] = (cell[lines_.axis] + 1) % cut_.chunks;
    const auto own = [&](std::size_t k) { return Memory(parts_[k]).load(cell); };
    const auto of_next = [&](std::size_t k) { return Memory(parts_[k]).load(next); };
    const Row joint{own(0), own(1), own(2), own(3)};
    return joined(joint, {of_next(4), of_next(5), of_next(6)});
  }

  const Lines& lines_;
  const Cut& cut_;
  std::array<ViewRef, 7> parts_;
};

}  // namespace

void solve_lines(const Lines& lines) {
  if (suits_walking(lines)) return walk_lines(lines);
  const Cut cut = cut_for(lines);
  if (cut.takes_one_pass()) return solve_in_one_pass(lines, cut);
  const Memory joints = Joints(lines, cut).solved();
  Member::for_each(lines, cut, [&](Member& member) {
    Pivots tested_before;
    const Chunk chunk(member.read_rows(), member.is_short(), tested_before);
    const Value before = joints.load(member.cell((member.chunk() + (cut.chunks - 1)) % cut.chunks));
    const Value own = joints.load(member.cell(member.chunk()));
    member.write(checked_finite(chunk.solution(before, own), lines.result->placement.type));
  });
}

}  // namespace heddle::detail::algorithms::tridiagonal
