#include "text/calls.hpp"

#include <acl/detail/operations.h>

#include <bit>

namespace acl::detail {
namespace {

using core::Type;
using Terms = std::vector<Term>;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool is_atomic(std::string_view name) {
  return name.starts_with("atomic_") || name.starts_with("atom_");
}

/// Combines a term's lanes from the first to the last.
template <class Combine>
Element fold(const Term& term, Combine combine) {
  Element total = term.lanes[0];
  for (const Element& lane : std::span(term.lanes).subspan(1)) total = combine(total, lane);
  return total;
}

/// A launch has one dimension. Along any other, a size is 1 and an id is 0.
std::optional<Term> launch_query(std::string_view name, const Terms& operands) {
  if (name == "get_work_dim" && operands.empty()) return cast(Type::u32, constant(1));
  if (operands.size() != 1) return std::nullopt;
  if (name == "get_global_offset") return cast(Type::u64, constant(0));
  const bool is_size = is_one_of(name, {"get_global_size", "get_local_size", "get_num_groups"});
  if (!is_size && !is_one_of(name, {"get_global_id", "get_local_id", "get_group_id"}))
    return std::nullopt;
  const Element along_first = element_of(
      std::make_shared<Formula>(Kind::launch_query, TYPE_LONG, fmt::format("{}(0)", name)));
  return choice(operands[0].scalar(), constant(is_size ? 1 : 0), along_first);
}

std::optional<Term> through_pointer(std::string_view name, const Terms& operands) {
  if (is_atomic(name) && operands.size() == 1 &&
      (name.ends_with("_inc") || name.ends_with("_dec"))) {
    return through_pointer(name.ends_with("_inc") ? "atomic_add" : "atomic_sub",
                           {operands[0], constant(1)});
  }
  if (!pointer_operand_of(name) || operands.size() != 2) return std::nullopt;
  const Element &a = operands[0].scalar(), &b = operands[1].scalar();
  if (is_atomic(name))
    return Term(std::make_shared<ElementGenericAtomicFunction>(a, b, std::string(name)));
  Element second = call(name == "sincos"  ? "cos"
                        : name == "fract" ? "floor"
                        : name == "modf"  ? "trunc"
                                          : "ilogb",
                        {repeatable(a)});
  if (name == "frexp") {
    const Element has_exponent = infix(a, "&&", call("isfinite", {a}));
    second = choice(has_exponent, infix(second, "+", constant(1)), constant(0));
  }
  return call(name, {a, infix(b, "=", second)});
}

/// With `hypot`, since the squares may overflow.
Element length(const Term& a) {
  if (!a.is_vector()) return call("fabs", {a.scalar()});
  return fold(a, [](const Element& total, const Element& lane) {
    return call("hypot", {total, lane});
  });
}

std::optional<Term> geometric(std::string_view name, const Terms& operands) {
  if (name.starts_with("fast_")) name = name.substr(name.find('_') + 1);
  if (operands.size() == 1 && name == "length") return length(operands[0]);
  if (operands.size() == 1 && name == "normalize") {
    const Term& a = operands[0];
    const Element norm = repeatable(length(a));
    return choice_term(norm, infix_term(a, "/", norm), a);
  }
  if (operands.size() != 2) return std::nullopt;
  const Term &a = operands[0], &b = operands[1];
  if (name == "distance") return length(infix_term(a, "-", b));
  if (name == "dot") {
    return fold(infix_term(a, "*", b),
                [](const Element& total, const Element& lane) { return infix(total, "+", lane); });
  }
  if (name != "cross" || (a.lanes.size() != 3 && a.lanes.size() != 4)) return std::nullopt;
  return by_lane(*vector_type_of(operands), [&](std::size_t i) {
    const std::size_t j = (i + 1) % 3, k = (i + 2) % 3;
    return i == 3 ? constant(0)
                  : infix(infix(a.lane(j), "*", b.lane(k)), "-", infix(a.lane(k), "*", b.lane(j)));
  });
}

std::optional<Term> across_lanes(std::string_view name, const Terms& operands) {
  if (is_one_of(name, {"any", "all"}) && operands.size() == 1) {
    const Term& a = operands[0];
    Element result = is_set(a, 0);
    for (std::size_t i = 1; i < a.lanes.size(); ++i)
      result = infix(result, name == "any" ? "|" : "&", is_set(a, i));
    return result;
  }
  if (!(name == "shuffle" && operands.size() == 2) && !(name == "shuffle2" && operands.size() == 3))
    return std::nullopt;
  const std::span<const Term> sources = std::span(operands).first(operands.size() - 1);
  const auto type = vector_type_of(sources);
  if (!type || !std::has_single_bit(type->width)) return std::nullopt;
  const Term all = construct({type->lane, type->width * sources.size()}, sources),
             &picks = operands.back();
  return by_lane({type->lane, picks.lanes.size()}, [&](std::size_t i) {
    const int last = static_cast<int>(all.lanes.size()) - 1;
    const Element pick = infix(picks.lane(i), "&", constant(last));
    Element picked = all.lane(last);
    for (int from = 0; from < last; ++from)
      picked = choice(infix(pick, "==", constant(from)), all.lane(from), picked);
    return picked;
  });
}

/// Lanes lie in memory with their lowest byte first.
Term reinterpreted(std::string_view name, TermType to, const Term& a) {
  const auto as = [](Type type, const Element& value) {
    return call(fmt::format("as_{}", opencl_name(type)), {value});
  };
  if (a.lanes.size() == to.width)
    return by_lane(to, [&](std::size_t i) { return as(to.lane, a.lane(i)); });
  const int to_bits = bits_of(to.lane), total = to_bits * static_cast<int>(std::bit_ceil(to.width));
  const int from_bits = a.is_vector() ? bits_of(a.type) : std::min(total, 64);
  if (from_bits * static_cast<int>(std::bit_ceil(a.lanes.size())) != total || a.lanes.size() == 3) {
    fail("{} needs an operand of {} bits", name, total);
  }
  return by_lane(to, [&](std::size_t i) {
    const int first = static_cast<int>(i) * to_bits;
    Element bits = constant(0);
    for (int at = first; at < first + to_bits; at += from_bits) {
      const Element word = cast(Type::u64, as(unsigned_type(from_bits), a.lane(at / from_bits)));
      bits = infix(bits, "|",
                   infix(infix(word, ">>", constant(at % from_bits)), "<<", constant(at - first)));
    }
    return as(to.lane, cast(unsigned_type(to_bits), bits));
  });
}

/// Such as convert_int4_sat_rte and as_float2.
std::optional<Term> conversion(std::string_view name, const Terms& operands) {
  if ((!name.starts_with("convert_") && !name.starts_with("as_")) || operands.size() != 1)
    return std::nullopt;
  const std::size_t start = name.find('_') + 1, end = std::min(name.find('_', start), name.size());
  const auto type = term_type_called(name.substr(start, end - start));
  const Term& a = operands[0];
  if (!type || (name.starts_with("as_") && end != name.size())) return std::nullopt;
  if (name.starts_with("as_")) return reinterpreted(name, *type, a);
  if (a.lanes.size() != type->width)
    fail("{} converts {} lanes, not {}", name, type->width, a.lanes.size());
  const std::string of_lane =
      fmt::format("convert_{}{}", opencl_name(type->lane), name.substr(end));
  return by_lane(*type, [&](std::size_t i) { return call(of_lane, {a.lane(i)}); });
}

Type result_of(std::string_view name, Type operand) {
  if (name == "ilogb") return Type::i32;
  if (name == "nan") return bits_of(operand) == 64 ? Type::f64 : Type::f32;
  if (name == "upsample") return doubled(operand);
  const bool drops_sign = is_one_of(name, {"abs", "abs_diff"}) && !is_floating(operand);
  return drops_sign ? unsigned_type(bits_of(operand)) : operand;
}

}  // namespace

std::optional<std::size_t> pointer_operand_of(std::string_view name) {
  if (is_atomic(name)) return 0;
  if (is_one_of(name, {"sincos", "fract", "modf", "frexp"})) return 1;
  return std::nullopt;
}

Term call_term(std::string_view name, const Terms& operands) {
  for (const auto family : {launch_query, through_pointer, geometric, across_lanes, conversion}) {
    if (auto result = family(name, operands)) return *result;
  }
  if (operands.empty()) fail("there is no function \"{}\" of 0 operands", name);
  if (name == "select" && operands.size() == 3 && operands[2].is_vector()) {
    return choice_term(operands[2], operands[1], operands[0]);
  }
  const auto lane = [&](std::size_t i) {
    std::vector<Element> values;
    for (const Term& operand : operands) values.push_back(operand.lane(i));
    return call(name, values);
  };
  const auto type = vector_type_of(operands);
  if (!type) return lane(0);
  if (name.starts_with("is") || name == "signbit") return mask(*type, lane);
  return by_lane({result_of(name, type->lane), type->width}, lane);
}

}  // namespace acl::detail
