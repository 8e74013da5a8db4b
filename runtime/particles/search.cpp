// Most particles in the bins around one are too far from it. A first loop without branches marks
// the others, in blocks of 32, and a second visits those. So the items of a GPU run the body
// together.
#include <cmath>

#include "runtime/particles/bins.hpp"

namespace heddle::detail::particles {

class Bins::Search {
 public:
  Search(const Bins& bins, const Values& x)
      : bins_(bins), space_(bins.set_.space), x_(x), shifts_(x) {
    for (int axis = 0; axis < space_.rank(); ++axis) {
      own_.push_back(space_.part_of(axis, x[axis], bins.axes_[axis].bins));
      // However it rounds, only one image of a particle may be near.
      const double half = space_.length(axis) / 2 * (1 - 2 * algorithms::epsilon_of(space_.type()));
      if (space_.axis(axis).is_periodic) radius_ = std::min(radius_, half);
    }
  }

  void run(const std::optional<Value>& except, Visit body) {
    const auto pass = [&] {
      passed_.set(0);
      listed_.set(0);
      along(space_.rank() - 1, 0);
      visit_listed(except, body);
      done_.set(done_.get() + most_blocks);
    };
    while_([&] { return as_condition(done_.get() < passed_.get()); }, pass);
  }

 private:
  static constexpr std::int64_t block = 32, together = ParticleSet::overreach;
  static constexpr std::int64_t most_blocks = 32;  // in one pass

  static Variable counter(int start) { return Variable(Value(start).as(Type::i32)); }
  /// Unlike a PrivateArray, it is not cleared.
  static Memory list_of(Type type) {
    return std::make_shared<const Scratch>(
        Scratch{ScratchKind::private_array, type, most_blocks, current_scope(), {}});
  }

  /// `row` is the first entry for the bins that the higher axes have chosen.
  void along(int axis, const Value& row) {
    const Division& division = bins_.axes_[axis];
    const bool wraps = space_.axis(axis).is_periodic;
    const Value low = own_[axis] - division.reach, high = own_[axis] + division.reach + 1;
    const Value begin = wraps ? low : greatest(low, 0);
    const Value end = wraps ? high : least(high, division.bins);
    if (axis == 0) return along_row(row, begin, end);
    loop(begin, end, 1, [&](const Value& bin) {
      const Value entry = bins_.entry_of(axis, enter(axis, bin.as(Type::i32)));
      along(axis - 1, row + entry * division.stride);
    });
  }

  Value length(int axis) const { return Value(space_.length(axis)).as(space_.type()); }

  /// The bin inside the Domain, whose particles then seem moved to where `bin` is.
  Value enter(int axis, const Value& bin) {
    if (!space_.axis(axis).is_periodic) return bin;
    const std::int64_t bins = bins_.axes_[axis].bins;
    shifts_[axis] = choose(bin < 0, -length(axis), choose(bins <= bin, length(axis), 0));
    return choose(bin < 0, bin + bins, choose(bin < bins, bin, bin - bins));
  }

  /// A run of bins breaks at the end of the Domain, and at that of the table's row.
  void along_row(const Value& row, const Value& begin, const Value& end) {
    const Division& division = bins_.axes_[0];
    const Variable next(begin);
    const auto take_run = [&] {
      const Value first = next.get(), bin = enter(0, first), entry = bins_.entry_of(0, bin);
      const Value run = least(end - first, least(division.bins - bin, division.entries - entry));
      const Memory starts(bins_.starts_);
      list_blocks(starts[row + entry], starts[row + entry + run]);
      next.set(first + run);
    };
    while_([&] { return as_condition(next.get() < end); }, take_run);
  }

  /// Those of the particles from `begin` to `end` that belong to this pass.
  void list_blocks(const Value& begin, const Value& end) const {
    const Value blocks = (end - begin + (block - 1)) >> 5, due = done_.get() - passed_.get();
    loop(greatest(due, 0), least(due + most_blocks, blocks), 1, [&](const Value& k) {
      const Value first = begin + k.as(Type::i32) * block;
      const Value marks = marks_of(first, least(end - first, block)), place = listed_.get();
      when(0 < marks, [&] {
        firsts_.store({place}, first);
        marks_.store({place}, marks);
        listed_.set(place + 1);
      });
    });
    passed_.set(passed_.get() + blocks);
  }

  /// A bit for each that is near, from the highest down.
  Value marks_of(const Value& first, const Value& count) const {
    const Variable marks(Value(0).as(Type::u32));
    loop(0, count, together, [&](const Value& done) {
      const Value j = (first + done.as(Type::i32)).as(Type::i64);
      Value bits = marks.get() << together;
      for (int k = 0; k < together; ++k)
        bits = choose(is_near(position_at(j + k)), bits | (1 << (together - 1 - k)), bits);
      marks.set(bits);
    });
    const Value surplus = -count & (together - 1);
    return marks.get() >> surplus.as(Type::u32) << (block - count).as(Type::u32);
  }

  Value is_near(const Values& there) const {
    std::optional<Value> square;
    for (int axis = 0; axis < space_.rank(); ++axis) {
      const Value apart = there[axis] - x_[axis];
      const NodeRef d = (space_.axis(axis).is_periodic ? apart + shifts_[axis] : apart).node();
      square = square ? make_op(Op::fma, d->type, d, d, square->node()) : Value(d) * d;
    }
    return square.value() < radius_ * radius_;
  }

  Values position_at(const Value& j) const {
    Values x;
    for (int axis = 0; axis < space_.rank(); ++axis)
      x.push_back(Memory(bins_.visited()[bins_.set_.position + axis])[j]);
    return x;
  }

  Values offset_to(const Values& there) const {
    Values offset;
    for (int axis = 0; axis < space_.rank(); ++axis) {
      const Value apart = there[axis] - x_[axis];
      const Value turn = make_op(Op::copysign, apart.type(), length(axis).node(), apart.node());
      offset.push_back(space_.axis(axis).is_periodic
                           ? choose(magnitude(apart) < length(axis) * 0.5, apart, apart - turn)
                           : apart);
    }
    return offset;
  }

  void visit_listed(const std::optional<Value>& except, Visit body) const {
    const Variable taken = counter(0), first = counter(0), marks(Value(0).as(Type::u32));
    const auto visit_next = [&] {
      when(marks.get() == 0, [&] {
        first.set(firsts_[taken.get()]);
        marks.set(marks_[taken.get()]);
        taken.set(taken.get() + 1);
      });
      const Value k = make_op(Op::clz, Type::u32, marks.get().node());
      marks.set(marks.get() ^ (Value(1U << 31) >> k));
      const Value j = (first.get() + k.as(Type::i32)).as(Type::i64);
      const auto visit = [&] {
        const Values there = position_at(j);
        body(j, there, offset_to(there));
      };
      when(except ? ~(j == *except) : make_constant(Type::boolean, Number(true)), visit);
    };
    while_([&] { return as_condition((0 < marks.get()) | (taken.get() < listed_.get())); },
           visit_next);
  }

  const Bins& bins_;
  const Space& space_;
  double radius_ = bins_.set_.radius;
  const Values& x_;
  Values own_;  // bin
  Values shifts_;
  // These count blocks: that earlier passes have taken, that this one has come by, and on its list.
  Variable done_ = counter(0), passed_ = counter(1), listed_ = counter(0);
  Memory firsts_ = list_of(Type::i32), marks_ = list_of(Type::u32);
};

void Bins::for_each_near(const Values& x, const std::optional<Value>& except, Visit body) const {
  Search(*this, x).run(except, body);
}

}  // namespace heddle::detail::particles
