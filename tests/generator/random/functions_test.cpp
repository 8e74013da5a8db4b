// Every operation, function and conversion against the host, on all pairs of edge values.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <heddle/runtime/program.hpp>
#include <set>

#include "elements/recorder.hpp"
#include "expressions.hpp"
#include "listing.hpp"
#include "mirror.hpp"
#include "support/cuda.hpp"

namespace heddle::oracle {
namespace {

/// From the table of relative errors in the OpenCL C specification. The rest are exact.
int allowed_ulps(Op op) {
  const std::map<int, std::vector<Op>> table{
      {2, {Op::cbrt, Op::log1p, Op::rsqrt}},
      {3, {Op::exp, Op::exp2, Op::exp10, Op::expm1, Op::log, Op::log2, Op::log10}},
      {4,
       {Op::acos, Op::acosh, Op::asin, Op::asinh, Op::cos, Op::cosh, Op::cospi, Op::hypot, Op::sin,
        Op::sinh, Op::sinpi}},
      {5, {Op::acospi, Op::asinpi, Op::atan, Op::atanh, Op::atanpi, Op::tan, Op::tanh}},
      {6, {Op::atan2, Op::atan2pi, Op::tanpi}},
      {16, {Op::erf, Op::erfc, Op::pow, Op::pown, Op::powr, Op::rootn, Op::tgamma}},
      {1024, {Op::lgamma}}};  // for which it gives no bound
  for (const auto& [ulps, ops] : table) {
    if (std::ranges::count(ops, op) > 0) return ulps;
  }
  return 0;
}

/// The specification leaves it open for the extremes.
bool may_give_either_zero(Op op) {
  constexpr std::array ops{Op::min, Op::max, Op::fmin, Op::fmax, Op::maxmag, Op::minmag};
  return std::ranges::count(ops, op) > 0;
}

/// Whether Oclgrind 21.10 is known to break the specification for these first two operands.
bool oclgrind_is_wrong(const Node& node, Exact a, Exact b) {
  const Type from = node.operands.front()->type;
  switch (node.op) {
    case Op::cospi:
    case Op::sinpi:
    case Op::tanpi: return true;  // it multiplies by a rounded pi
    case Op::isnormal: return from == Type::f32 && std::fabs(a) < 0x1p-126L;  // it tests a double
    case Op::add_sat: return from == Type::i64 && a == -0x1p63L && b == a;
    case Op::convert:
      if (is_integer(node.type)) return std::isnan(a);
      return node.type == Type::f32 && is_integer(from) && std::fabs(a) > 0x1p53L;  // rounds twice
    default: return false;
  }
}

bool is_acceptable(Op op, Type type, Bits got_bits, Bits expected_bits, int ulps) {
  if (same_value(type, got_bits, expected_bits)) return true;
  if (!is_floating(type)) return false;
  const Exact got = exact_value(type, got_bits), expected = exact_value(type, expected_bits);
  if (got == expected) return may_give_either_zero(op);
  if (std::isunordered(got, expected)) return false;
  // Magnitudes are in the order of their bits.
  const Bits sign = floating_literal(type, -0.0), a = got_bits & ~sign, b = expected_bits & ~sign;
  const bool across_zero = ((got_bits ^ expected_bits) & sign) != 0;
  return (across_zero ? a + b : std::max(a, b) - std::min(a, b)) <= Bits(ulps);
}

class Functions : public testing::TestWithParam<Type> {
 protected:
  using Results = std::vector<NodeRef>;

  void SetUp() override {
    if (type_ == Type::f64) {
      SKIP_WITHOUT_DOUBLE();
    }
    Dice dice(1);
    const std::vector<Bits>& edges = edge_values(type_);
    std::array<std::vector<Bits>, 4> columns;
    const auto add_row = [&](const Arguments& row) {
      for (std::size_t k = 0; k < row.size(); ++k) columns[k].push_back(row[k]);
      columns[3].push_back(dice.percent(80) ? dice.between(-5, 5) : dice.between(-1100, 1100));
    };
    for (const Bits a : edges) {
      for (const Bits b : edges) {
        if (a == b || !test::on_oclgrind() || dice.percent(5)) add_row({a, b, dice.pick(edges)});
      }
    }
    const auto ordinary = [&] { return ordinary_value(dice, type_); };
    for (int row = 0; row < 201; ++row) add_row({ordinary(), ordinary(), ordinary()});
    rows_ = std::ssize(columns[0]);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const Type type = k < 3 ? type_ : Type::i32;
      inputs_[k] = make_column(type);
      write_both(interpreter_, inputs_[k], cells_of(type, columns[k]));
    }
  }

  NodeRef input(int column) const { return make_read(inputs_[column]); }

  /// One kernel computes all the results, once lane by lane and once in vectors.
  void check(Callback<Results()> make_results) {
    const int vector_width = 2 << (static_cast<int>(type_) + 1) % 4;
    for (const int width : {1, vector_width}) {
      std::vector<ViewRef> outputs;
      for (const NodeRef& result : make_results()) outputs.push_back(make_column(result->type));
      const auto body = [&] {
        const Results results = make_results();
        for (std::size_t k = 0; k < results.size(); ++k) assign(outputs[k], results[k]);
      };
      const Recording recording{record_program(body)};
      Interpreter interpreter = interpreter_;
      interpreter.run(recording);
      const Program program(body, {.vector_width = width, .fma = false});
      program.run();
      if (width == 1 && !test::on_cuda() && cu::compiler_problem().empty()) {
        EXPECT_NE(test::compiled_by_nvrtc(program.source(Dialect::cuda)), "");
      }
      for (const Statement& statement : recording.statements) {
        EXPECT_EQ(errors_in(std::get<FieldAssignment>(statement.action), interpreter), "")
            << "at width " << width;
      }
    }
    if (!excused_.empty()) {
      GTEST_SKIP() << fmt::format(
          "all else was checked, but Oclgrind is wrong for some inputs of {}",
          fmt::join(excused_, " "));
    }
  }

  void add_calls(Results& results, std::initializer_list<Op> ops,
                 std::initializer_list<int> columns) const {
    for (const Op op : ops) {
      std::array<NodeRef, 3> operands;
      std::ranges::transform(columns, operands.begin(), [&](int k) { return input(k); });
      results.push_back(operation(op, {operands[0], operands[1], operands[2]}));
    }
  }

  Results operators_and_conversions() const {
    Results results;
    add_calls(results, {Op::min, Op::max, Op::less, Op::less_equal, Op::equal, Op::not_equal},
              {0, 1});
    if (type_ != Type::boolean) {
      add_calls(results, {Op::negate}, {0});
      add_calls(results, {Op::add, Op::subtract, Op::multiply}, {0, 1});
    }
    if (!is_floating(type_)) {
      add_calls(results, {Op::bit_not}, {0});
      add_calls(results, {Op::bit_and, Op::bit_or, Op::bit_xor}, {0, 1});
    }
    for (const Type to : all_types) add_conversions(results, to);
    return results;
  }

  Type type_ = GetParam();

 private:
  void add_conversions(Results& results, Type to) const {
    if (to == type_ || (to == Type::f64 && !test::device().info().has_double)) return;
    results.push_back(make_convert(to, input(0)));
    if (to == Type::boolean || to == Type::f16 || type_ == Type::boolean) return;
    if (is_integer(type_) && is_integer(to)) {
      return results.push_back(make_convert(to, input(0), Rounding::usual, true));
    }
    const Rounding unusual = is_integer(to) ? Rounding::nearest : Rounding::zero;
    for (const Rounding rounding : {unusual, Rounding::up, Rounding::down}) {
      results.push_back(make_convert(to, input(0), rounding));
    }
  }

  ViewRef make_column(Type type) const {
    return make_field(test::device(), {type, size_of(type)}, {&rows_, 1}, {}, {});
  }

  std::string errors_in(const FieldAssignment& assignment, Interpreter& interpreter) {
    const Node& node = *assignment.value;
    const auto got = values_on_device(assignment.target);
    const auto expected = values_in(interpreter, assignment.target);
    const int ulps = allowed_ulps(node.op);
    std::string text;
    for (std::int64_t row = 0, shown = 0; row < rows_; ++row) {
      if (is_acceptable(node.op, node.type, got[row], expected[row], ulps)) continue;
      const auto operand = [&](int column) {
        return exact_value(type_, values_in(interpreter, inputs_[column])[row]);
      };
      if (test::on_oclgrind() && oclgrind_is_wrong(node, operand(0), operand(1))) {
        excused_.insert(name_of_operation(node));
        continue;
      }
      if (++shown > 4) continue;
      text += name_of_operation(node) + " with inputs";
      for (const ViewRef& column : inputs_) {
        text += ' ' + text_of(stored_type(column), values_in(interpreter, column)[row]);
      }
      text += fmt::format(" is {}, not {}; ", text_of(node.type, got[row]),
                          text_of(node.type, expected[row]));
    }
    return text;
  }

  std::int64_t rows_ = 0;
  /// Three of the type under test, and one of exponents.
  std::array<ViewRef, 4> inputs_;
  Interpreter interpreter_;
  std::set<std::string> excused_;
};

class BoolFunctions : public Functions {};
class IntegerFunctions : public Functions {};
class FloatingFunctions : public Functions {
  void SetUp() override {
    SKIP_ON_LLVMPIPE("is wrong at zeros, NaN and subnormals");
    Functions::SetUp();
  }
};

#define HEDDLE_OP(name) Op::name,

TEST_P(BoolFunctions, AgreeWithTheHost) {
  check([&] { return operators_and_conversions(); });
}

TEST_P(IntegerFunctions, AgreeWithTheHost) {
  check([&] {
    Results results = operators_and_conversions();
    add_calls(results, {HEDDLE_DETAIL_UNARY_INTEGER(HEDDLE_OP)}, {0});
    add_calls(results, {HEDDLE_DETAIL_BINARY_INTEGER(HEDDLE_OP)}, {0, 1});
    add_calls(results, {Op::shift_left, Op::shift_right}, {0, 1});
    add_calls(results, {Op::mad_sat}, {0, 1, 2});
    const NodeRef by_zero = operation(Op::equal, {input(1), number(type_, 0)});
    for (const Op op : {Op::divide, Op::modulo}) {
      results.push_back(
          operation(Op::select, {by_zero, input(0), operation(op, {input(0), input(1)})}));
    }
    return results;
  });
}

TEST_P(FloatingFunctions, OperatorsAndConversionsAgreeWithTheHost) {
  check([&] {
    Results results = operators_and_conversions();
    add_calls(results, {Op::divide}, {0, 1});
    add_calls(results, {Op::fma}, {0, 1, 2});
    add_calls(results, {HEDDLE_DETAIL_FLOAT_TESTS(HEDDLE_OP)}, {0});
    // What ilogb gives for zero and NaN is the driver's choice.
    const NodeRef magnitude = operation(Op::fabs, {input(0)});
    const NodeRef is_usual = operation(Op::less, {number(type_, 0), magnitude});
    results.push_back(
        operation(Op::ilogb, {operation(Op::select, {is_usual, input(0), number(type_, 1)})}));
    return results;
  });
}

TEST_P(FloatingFunctions, MathsIsWithinItsBounds) {
  check([&] {
    Results results;
    add_calls(results, {HEDDLE_DETAIL_UNARY_MATHS(HEDDLE_OP)}, {0});
    add_calls(results, {HEDDLE_DETAIL_BINARY_MATHS(HEDDLE_OP)}, {0, 1});
    add_calls(results, {HEDDLE_DETAIL_EXPONENT_MATHS(HEDDLE_OP)}, {0, 3});
    return results;
  });
}

std::string type_name(const testing::TestParamInfo<Type>& info) {
  return std::string(name_of(info.param));
}

INSTANTIATE_TEST_SUITE_P(, BoolFunctions, testing::Values(Type::boolean), type_name);
INSTANTIATE_TEST_SUITE_P(, IntegerFunctions,
                         testing::Values(Type::i8, Type::u8, Type::i16, Type::u16, Type::i32,
                                         Type::u32, Type::i64, Type::u64),
                         type_name);
INSTANTIATE_TEST_SUITE_P(, FloatingFunctions, testing::Values(Type::f32, Type::f64), type_name);

}  // namespace
}  // namespace heddle::oracle
