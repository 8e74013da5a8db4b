// How OpenCL C 1.2 spells things.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "generator/print/c_text.hpp"
#include "generator/print/spelling.hpp"

namespace heddle::detail {
namespace {

struct Prelude {
  std::set<std::string> extensions;
  std::set<std::string> helpers;
};

std::string_view atomic_verb(AtomicKind kind) {
  constexpr std::array<std::string_view, 8> verbs{"add", "min", "max",  "and",
                                                  "or",  "xor", "xchg", "cmpxchg"};
  return verbs[static_cast<std::size_t>(kind)];
}

/// For floating types, and for 64 bits where only the basic atomics are there. It works on the
/// bits.
std::string atomic_body(AtomicKind kind, Type type, const std::string& exchange) {
  const std::string real = type_name(type), bits = type_name(integer_type(size_of(type), false));
  if (kind == AtomicKind::exchange) {
    return fmt::format("  return as_{}({}(bits, as_{}(value)));\n", real, exchange, bits);
  }
  if (kind == AtomicKind::compare_exchange) {
    return fmt::format("  return as_{0}({1}(bits, as_{2}(expected), as_{2}(value)));\n", real,
                       exchange, bits);
  }
  return fmt::format(
      "  for ({2} seen = 0;;) {{\n"
      "    const {0} old = as_{0}(seen), next = {3};\n"
      "    const {2} found = {1}(bits, seen, as_{2}(next));\n"
      "    if (found == seen) return old;\n"
      "    seen = found;\n"
      "  }}\n",
      real, exchange, bits, atomic_update(kind));
}

std::string_view space_qualifier(Space space) {
  constexpr std::array<std::string_view, 5> names{"__global ", "__local ", "", "__constant ", ""};
  return names[static_cast<std::size_t>(space)];
}

std::string conversion_function(Type type, int lanes, Conversion conversion) {
  constexpr std::array<std::string_view, 5> roundings{"", "_rte", "_rtz", "_rtp", "_rtn"};
  return fmt::format("convert_{}{}{}", type_name(type, lanes), conversion.saturate ? "_sat" : "",
                     roundings[static_cast<std::size_t>(conversion.rounding)]);
}

bool extends_sign(Type from, const Instruction& convert) {
  return is_integer(from) && is_signed(from) && is_integer(convert.type) &&
         size_of(convert.type) > size_of(from) && (is_signed(convert.type) || convert.bits == 0);
}

/// Extends a sign in a way that the compiler does not recognise.
std::string widening_function(Type from, Type type, int lanes, Prelude& prelude) {
  const std::string narrow = type_name(from, lanes), wide = type_name(type, lanes);
  prelude.helpers.insert(
      fmt::format("{0} heddle_{1}_to_{0}({1} value) {{\n"
                  "  return convert_{0}(as_u{1}(value) ^ (u{1})({2:#x}u)) - ({0})({2:#x}u);\n"
                  "}}\n",
                  wide, narrow, 1U << (8 * size_of(from) - 1)));
  return fmt::format("heddle_{}_to_{}", narrow, wide);
}

std::string half_function(Op op, int lanes, Prelude& prelude) {
  // Without cl_khr_fp16, half exists only behind a pointer.
  const std::string n = lanes == 1 ? "" : std::to_string(lanes);
  const std::string_view aligned = lanes > 1 ? "a" : "";
  if (op == Op::from_half) {
    prelude.helpers.insert(
        fmt::format("float{0} heddle_from_half{0}(ushort{0} bits) {{\n"
                    "  return vload{1}_half{0}(0, (const half*)&bits);\n"
                    "}}\n",
                    n, aligned));
    return "heddle_from_half" + n;
  }
  prelude.helpers.insert(
      fmt::format("ushort{0} heddle_to_half{0}(float{0} value) {{\n"
                  "  ushort{0} bits;\n"
                  "  vstore{1}_half{0}_rte(value, 0, (half*)&bits);\n"
                  "  return bits;\n"
                  "}}\n",
                  n, aligned));
  return "heddle_to_half" + n;
}

std::string atomic_helper(AtomicKind kind, Type type, Space space, bool has_extended,
                          Prelude& prelude) {
  const std::string prefix = size_of(type) == 8 ? "atom_" : "atomic_";
  const bool is_extended =
      size_of(type) == 8 && kind >= AtomicKind::min && kind <= AtomicKind::bit_xor;
  if (size_of(type) == 8) prelude.extensions.insert("cl_khr_int64_base_atomics");
  if (!is_floating(type) && (!is_extended || has_extended)) {
    if (is_extended) prelude.extensions.insert("cl_khr_int64_extended_atomics");
    return prefix + std::string(atomic_verb(kind));
  }

  const std::string real = type_name(type);
  std::string name = fmt::format("heddle_atomic_{}_{}_{}", atomic_verb(kind),
                                 space == Space::local ? "local" : "global", real);
  const std::string exchange = prefix + (kind == AtomicKind::exchange ? "xchg" : "cmpxchg");
  prelude.helpers.insert(fmt::format(
      "{0} {1}({2}{0}* target, {3}{0} value) {{\n"
      "  volatile {2}{4}* bits = (volatile {2}{4}*)target;\n"
      "{5}}}\n",
      real, name, space_qualifier(space),
      kind == AtomicKind::compare_exchange ? real + " expected, " : "",
      type_name(integer_type(size_of(type), false)), atomic_body(kind, type, exchange)));
  return name;
}

/// The vector of a packed struct needs no alignment, and is still moved whole.
std::string packed_access(std::string_view like, const Instruction& access, Space space,
                          Prelude& prelude) {
  const std::string element = type_name(access.type), vector = type_name(access.type, access.lanes);
  std::string name =
      fmt::format("heddle_{}_{}_{}", like, space == Space::local ? "local" : "global", element);
  prelude.helpers.insert(fmt::format(
      fmt::runtime(access.code == Code::load ? "{1} {0}(size_t i, {3}const {2}* p) {{\n  {4}\n"
                                               "  return (({3}const box*)p)[i].v;\n}}\n"
                                             : "void {0}({1} v, size_t i, {3}{2}* p) {{\n  {4}\n"
                                               "  (({3}box*)p)[i].v = v;\n}}\n"),
      name, vector, element, space_qualifier(space),
      fmt::format("typedef struct __attribute__((packed, may_alias)) {{ {} v; }} box;", vector)));
  return name;
}

/// Whether the backend may have to split the launch.
bool may_be_split(const LaunchGeometry& geometry) {
  std::int64_t room = opencl_max_items;
  for (const LaunchAxis& axis : geometry) {
    const std::int64_t groups = ceil_div(std::max(axis.count, axis.most), axis.per_group);
    room /= std::max<std::int64_t>(groups, 1) * axis.group_size;
  }
  return room == 0;
}

/// PoCL puts a barrier of its own into one arm of a branch that directly follows a lone barrier,
/// and its optimiser would merge the barriers that end the two arms of a branch. It cannot merge
/// stores to different volatile variables. PoCL 5 crashes if an arm has nothing after its barrier.
constexpr std::string_view firm_barrier =
    "// A barrier that this driver's optimiser leaves in its place.\n"
    "#define heddle_apart { volatile int apart = 0; }\n"
    "#define heddle_barrier(fences) barrier(fences); heddle_apart barrier(fences); heddle_apart\n";

class OpenClSpelling final : public Spelling {
 public:
  explicit OpenClSpelling(const Target& target)
      : faults_(target.faults), has_extended_atomics_(target.has_extended_64_bit_atomics) {
    if (target.architecture == Architecture::fpga) vendor_ = target.fpga.vendor;
  }

  bool computes_on_vectors() const override { return true; }

  std::string prelude() const override {
    std::string text = "#pragma OPENCL FP_CONTRACT OFF\n";
    for (const std::string& extension : prelude_.extensions) {
      text += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension);
    }
    for (const std::string& helper : prelude_.helpers) text += "\n" + helper;
    return text;
  }

  void define(std::string_view function) override {
    prelude_.helpers.insert(fmt::format(fmt::runtime(function), "__global ", "atomic_cmpxchg"));
  }

  std::string type(Type type, int lanes, int mask_bytes) override {
    note(type);
    return type_name(type, lanes, mask_bytes);
  }
  std::string literal(Type type, std::uint64_t bits) override {
    note(type);
    return literal_text(type, bits);
  }
  std::string_view qualifier(Space space) const override { return space_qualifier(space); }

  Phrase id(const Instruction& id, const LaunchGeometry& geometry) override {
    const char* kind = id.code == Code::global_id  ? "global"
                       : id.code == Code::local_id ? "local"
                                                   : "group";
    Phrase in_part = cast(type_name(id.type), {fmt::format("get_{}_id({})", kind, id.bits)});
    if (id.code == Code::local_id || !may_be_split(geometry)) return in_part;
    const std::int64_t size = id.code == Code::global_id ? geometry[id.bits].group_size : 1;
    return {fmt::format("{} + ({})heddle_first_{}{}", in_part.text, type_name(id.type),
                        "xyz"[id.bits], size > 1 ? fmt::format(" * {}", size) : ""),
            Binding::sum};
  }
  Phrase lane(Type /*type*/, const std::string& vector, std::uint64_t lane) override {
    return {fmt::format("{}.s{:x}", vector, lane)};
  }
  Phrase vector(Type type, int lanes, const std::string& parts) override {
    if (parts.empty()) return {"0"};
    return {fmt::format("({})({})", type_name(type, lanes), parts), Binding::prefix};
  }

  std::string function(const Instruction& compute, Type from) override {
    note(compute.type);
    switch (compute.op) {
      case Op::convert:
        if (faults_.widened_ints && extends_sign(from, compute)) {
          return widening_function(from, compute.type, compute.lanes, prelude_);
        }
        if (compute.lanes == 1 && compute.bits == 0) return "";
        return conversion_function(compute.type, compute.lanes, Conversion::unpack(compute.bits));
      case Op::bit_cast: return "as_" + type_name(compute.type, compute.lanes);
      case Op::to_half:
      case Op::from_half: return half_function(compute.op, compute.lanes, prelude_);
      case Op::min: return "min";
      case Op::max: return "max";
      default: return is_call(compute.op) ? std::string(function_name(compute.op)) : "";
    }
  }
  std::string atomic_function(AtomicKind kind, Type type, Space space) override {
    return atomic_helper(kind, type, space, has_extended_atomics_, prelude_);
  }
  std::string unaligned_function(const Instruction& access, Space space) override {
    const std::string name =
        fmt::format("{}{}", access.code == Code::load ? "vload" : "vstore", access.lanes);
    const bool is_split =
        faults_.split_vectors && (space == Space::global || space == Space::local);
    return is_split ? packed_access(name, access, space, prelude_) : name;
  }
  std::string barrier(bool orders_global_memory) override {
    const bool is_firm = faults_.barriers_in_control_flow;
    if (is_firm) prelude_.helpers.emplace(firm_barrier);
    return fmt::format("{}barrier(CLK_LOCAL_MEM_FENCE{})", is_firm ? "heddle_" : "",
                       orders_global_memory ? " | CLK_GLOBAL_MEM_FENCE" : "");
  }

  std::vector<std::string> hint(LoopHint hint,
                                std::span<const std::string> independent) const override {
    if (hint == LoopHint::none || vendor_ == FpgaVendor::none) return {};
    if (vendor_ == FpgaVendor::amd) {
      return {hint == LoopHint::unroll ? "__attribute__((opencl_unroll_hint))"
                                       : "__attribute__((xcl_pipeline_loop(1)))"};
    }
    if (hint == LoopHint::unroll) return {"#pragma unroll"};
    // Intel's compiler pipelines every loop that it can.
    std::vector<std::string> lines;
    for (const std::string& name : independent)
      lines.push_back(fmt::format("#pragma ivdep array({})", name));
    return lines;
  }

  std::string_view restrict_word() const override { return "restrict"; }

  Declarations declare(std::span<const NamedMemory> arrays) override {
    Declarations declared;
    for (const auto& [memory, name] : arrays) {
      declared.lines.push_back(
          fmt::format("{}{} {}[{}]{}{};", space_qualifier(memory->space),
                      type(memory->type, memory->lanes, 4), name, memory->size / memory->lanes,
                      memory->is_shift_register && vendor_ == FpgaVendor::amd
                          ? " __attribute__((xcl_array_partition(complete, 1)))"
                          : "",
                      memory->entries.empty() ? "" : " = " + entries_of(*memory)));
    }
    return declared;
  }

  std::vector<std::string> hidden_parameters(const LaunchGeometry& geometry) const override {
    if (!may_be_split(geometry)) return {};
    return {"long heddle_first_x", "long heddle_first_y", "long heddle_first_z"};
  }

  std::string heading(const Kernel& kernel) const override {
    const LaunchGeometry& geometry = kernel.geometry;
    const bool is_task =
        vendor_ == FpgaVendor::intel && std::ranges::all_of(geometry, [](const LaunchAxis& axis) {
          return axis.group_size == 1 && axis.count_number < 0 && axis.count <= axis.per_group;
        });
    return fmt::format("{}__attribute__((reqd_work_group_size({}, {}, {})))\n__kernel void ",
                       is_task ? "__attribute__((max_global_work_dim(0)))\n" : "",
                       geometry[0].group_size, geometry[1].group_size, geometry[2].group_size);
  }

 private:
  void note(Type type) {
    if (type == Type::f64) prelude_.extensions.insert("cl_khr_fp64");
  }

  Target::Faults faults_;
  bool has_extended_atomics_;
  FpgaVendor vendor_ = FpgaVendor::none;
  Prelude prelude_;
};

}  // namespace

std::unique_ptr<Spelling> make_opencl_spelling(const Target& target) {
  return std::make_unique<OpenClSpelling>(target);
}

}  // namespace heddle::detail
