// OpenCL C in `parse`. ASL hands the text to the driver, whose values these are.
#include <acl/DataTypes/aclPrivateVariable.h>

#include "acl/evaluate.hpp"

namespace acl_test {
namespace {

using namespace acl;
using namespace acl::elementOperators;

using Rows = std::vector<std::pair<std::string, double>>;

/// @X is 3.0f, @Y is -2.5f, @K is -7 and @Q is 300u. @V and @N are a private float and int.
void check(const Rows& rows, double tolerance = 0) {
  const std::vector<std::pair<Element, std::string>> names{
      {array_of<float>({3}), "@X"},
      {array_of<float>({-2.5}), "@Y"},
      {array_of<int>({-7}), "@K"},
      {array_of<cl_uint>({300}), "@Q"},
      {std::make_shared<PrivateVariable<float>>(), "@V"},
      {std::make_shared<PrivateVariable<int>>(), "@N"}};
  Table table;
  for (const auto& [text, right] : rows) table.expect(text, parse(names, "(" + text + ")"), right);
  table.check(tolerance);
}

TEST(Text, Conversions) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  check({{"convert_int_rte(@Y)", -2},
         {"convert_int_rte(@Y - 1)", -4},
         {"convert_int_rtz(@Y)", -2},
         {"convert_int_rtp(-@Y)", 3},
         {"convert_long_rtn(@Y)", -3},
         {"convert_uint_sat(@K)", 0},
         {"convert_uchar(@Q)", 44},
         {"convert_uchar_sat(@Q)", 255},
         {"convert_char_sat_rte(@Y * 99)", -128},
         {"convert_ushort_sat_rtp(@X / 2)", 2},
         {"convert_int_sat(@X * 1e20f)", 2147483647},
         {"convert_float_rtp(16777217 + @K + 7)", 16777218},
         {"convert_float_rtz(16777219 + @K + 7)", 16777218},
         {"convert_float_rtn(1.9999999999 + @K + 7)", 2 - 1.0 / (1 << 23)},
         {"(unsigned char)@K + (short)(@Q << 8) + (bool)@Y", 249 + 11264 + 1},
         {"(unsigned int)@K", 4294967289.0},
         {"(size_t)@K >> 60", 15},
         {"as_uint(@X)", 0x40400000},
         {"as_float(as_int(@Y) & INT_MAX)", 2.5},
         {"as_int(@Q)", 300},
         {"as_uchar4(@Q).y", 1},
         {"as_uint((uchar4)(1, 2, 0, 0))", 513},
         {"as_int2((double)@X).y", 0x40080000}});
}

TEST(Text, NumbersAndNames) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  check({{"0x1.8p1f + 0xE + .5", 17.5},
         {"@K / 2ul > 4000000000LU", 1},
         {"0xffffffff + 1", 0},
         {"4294967295 + 1", 4294967296.0},
         {"INT_MIN + 1L + UCHAR_MAX + SHRT_MIN", -2147516160.0},
         {"UINT_MAX", 4294967295.0},
         {"ULONG_MAX >> 62", 3},
         {"DBL_EPSILON", std::ldexp(1, -52)},
         {"M_SQRT1_2", std::sqrt(0.5)},
         {"M_PI_2_F", std::acos(0.0F)},
         {"FLT_MANT_DIG + true", 25},
         {"sizeof(float3) + sizeof(uchar)", 17},
         {"@X /* * 2 */ / 2 // - 1\n", 1.5},
         {"@V = @X, @V * @V", 9}});
}

TEST(Text, Vectors) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  check({{"((float2)(@X, 4.f)).y", 4},
         {"dot((float2)(@X, 4.f), (float2)(@Y, 1))", -3.5},
         {"length((float2)(@X, 4.f))", 5},
         {"length((float2)(@X, 4.f) * 1e25f) / 1e25f", 5},
         {"distance((float3)(@X, 1, 2), (float3)(1, 0, 0))", 3},
         {"normalize((float2)(@X, 4)).y", 0.8},
         {"normalize((float2)(@X - 3)).x", 0},
         {"length(@Y) + dot(@X, @X)", 11.5},
         {"cross((float3)(@X, 0, 1), (float3)(0, 2, 0)).z", 6},
         {"((float4)((float2)(1, 2), @X, @Y)).wzyx.s1", 3},
         {"((int4)(1, 2, 3, 4)).hi.x * ((int4)(1, 2, 3, 4)).odd.y", 12},
         {"((int16)((int8)(1), (int8)(@K))).sA", -7},
         {"(2 * (float2)@X - (float2)(1, 2)).y", 4},
         {"((int2)(@K, 7) / 2).x", -3},
         {"((int2)(@Y, @X)).x", -2},
         {"((float2)(@X, @Y) > 0).x", -1},
         {"(!(int2)(@K, 0)).y", -1},
         {"((int2)(@K, 0) && (int2)(2)).x", -1},
         {"isless((float2)(@X), (float2)(4)).y", -1},
         {"any((float2)(@X, @Y) < 0) + 2 * all((float2)(@X, @Y) < 0) + 4 * any(1)", 1},
         {"select((float2)(1), (float2)(2), (int2)(1, @K)).x + 10 * select((float2)(1), "
          "(float2)(2), (uint2)(@K)).y",
          21},
         {"((int2)(1, @K) ? (int2)(5) : (int2)(6)).x", 6},
         {"(@K ? (int2)(5) : (int2)(6)).x", 5},
         {"((uchar2)(200) + (uchar2)(@Q)).x", 244},
         {"((uchar2)(3) << (uchar2)(9)).x", 6},
         {"fmax((float2)(@X, @Y), 0.f).y + sqrt((float2)(@X * @X)).x", 3},
         {"abs((char2)(-128)).x", 128},
         {"convert_uchar2_sat_rtp((float2)(@Y, -@Y)).y", 3},
         {"shuffle2((int2)(1, 2), (int2)(3, 4), (uint4)(@Q + 2)).w", 3}},
        1e-5);
}

TEST(Text, Functions) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  check({{"smoothstep(2.f, 6.f, @X)", 0.15625},
         {"degrees(@X) / 100 + radians(@X)", 1.7712333},
         {"isgreater(@X, @Y) + isequal(@X, @Y) + islessgreater(@X, NAN) + isunordered(@X, NAN) + "
          "isordered(@X, @Y)",
          3},
         {"isnan(nan(@Q)) + ilogb(@X)", 2},
         {"mad24(@K, 2, 1) + mul24(@K, @K)", 36},
         {"mad_hi(@Q, 0x80000000u, 1u)", 151},
         {"mad_sat(@K, INT_MAX, 0)", -2147483648.0},
         {"add_sat((uchar)200, (uchar)@Q) + add_sat((char)100, (char)@Q)", 244 + 127},
         {"clz((uchar)@Q)", 2},
         {"upsample((char)@K, (uchar)255)", -7 * 256 + 255},
         {"bitselect(@X, @Y, -0.f)", -3},
         {"fract(@Y - 0.25f, &@V)", 0.25},
         {"@V", -3},
         {"modf(@V + 0.5f, &@V)", -0.5},
         {"@V", -2},
         {"frexp(@X, &@N)", 0.75},
         {"@N", 2},
         {"sincos(@X, &@V)", std::sin(3)},
         {"@V", std::cos(3)},
         {"atomic_add(&@K, 10)", -7},
         {"atomic_dec(&@K)", 3},
         {"@K", 2}},
        1e-5);
}

TEST(Text, AsksWhereItIsInTheLaunch) {
  const Element a = array_of<int>({10, 20, 30, 40}), out = array_of<int>({0, 0, 0});
  // An excerpt replaces the index, and leaves the work-item's id alone.
  run({operatorAssignment(out, generateSubElement(parse({{a, "A"}}, "A + get_global_id(0)"), 3, 1)),
       out += parse({}, "100 * get_global_size(0) + 1000 * get_work_dim() + get_global_offset(0)"),
       out += parse({}, "10000 * (get_global_size(1) + get_global_id(2))")});
  EXPECT_EQ(read<int>(out), (Ints{11320, 11331, 11342}));

  const Element places = array_of(Ints(6, 0)), three = generateVEIndex(3)[0];
  run({operatorAssignment(
          excerpt(places, parse({{three, "I"}}, "get_global_id(0)")),
          parse({},
                "10000 * get_global_size(0) + 1000 * get_num_groups(0) + 100 * get_local_size(0) + "
                "10 * get_group_id(0) + get_local_id(0)"))},
      KernelConfiguration(false, false, true), 2);
  EXPECT_EQ(read<int>(places), (Ints{62300, 62301, 62302, 62310, 62311, 62312}));
}

}  // namespace
}  // namespace acl_test
