// How CUDA C++ spells things. The text needs no header and no flag, under nvcc or NVRTC.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "generator/print/cuda_functions.hpp"
#include "generator/print/spelling.hpp"

namespace heddle::detail {
namespace {

constexpr std::int64_t widest_access = 16;

constexpr std::string_view opening = R"(typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
static_assert(sizeof(long) == 8, "these kernels need a 64-bit long");

template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) heddle_lanes {
  T s[N];
};
)";

constexpr std::string_view passing_accesses =
    R"(static __device__ heddle_lanes<uint, 4> heddle_load_passing(int i, const uint* p) {
  const uint4 v = __ldcs((const uint4*)p + i);
  return {{v.x, v.y, v.z, v.w}};
}

static __device__ void heddle_store_passing(heddle_lanes<uint, 4> v, int i, uint* p) {
  __stcs((uint4*)p + i, uint4{v.s[0], v.s[1], v.s[2], v.s[3]});
}
)";

/// Raw text is in the device's dialect. With these, the simplest OpenCL C is valid too.
constexpr auto opencl_words =
    std::to_array<std::array<std::string_view, 2>>({{"mul24", "(a, b) ((a) * (b))"},
                                                    {"mad24", "(a, b, c) ((a) * (b) + (c))"},
                                                    {"native_cos", " __cosf"},
                                                    {"native_divide", " __fdividef"},
                                                    {"native_exp", " __expf"},
                                                    {"native_log", " __logf"},
                                                    {"native_rsqrt", " rsqrtf"},
                                                    {"native_sin", " __sinf"},
                                                    {"native_sqrt", " sqrtf"}});

/// Whether the backend may have to split the launch along this axis.
bool may_be_split(const LaunchGeometry& geometry, std::size_t axis) {
  const LaunchAxis& along = geometry[axis];
  return axis > 0 && (along.count_number >= 0 ||
                      ceil_div(along.count, along.per_group) > cuda_max_groups[axis]);
}

bool is_byte(Type type) { return type == Type::i8 || type == Type::u8; }

std::int64_t bytes_of(const Memory& memory) {
  return round_up(memory.size * size_of(memory.type), widest_access);
}

class CudaSpelling final : public Spelling {
 public:
  bool computes_on_vectors() const override { return false; }

  std::string prelude() const override {
    std::string text(opening);
    for (const std::string& helper : helpers_) text += "\n" + helper;
    return text;
  }

  void define(std::string_view function) override {
    helpers_.insert("static __device__ " + fmt::format(fmt::runtime(function), "", "atomicCAS"));
  }

  std::string type(Type type, int lanes, int /*mask_bytes*/) override {
    const std::string name = cuda_type_name(type);
    return lanes == 1 ? name : fmt::format("heddle_lanes<{}, {}>", name, lanes);
  }
  std::string literal(Type type, std::uint64_t bits) override { return cuda_literal(type, bits); }
  std::string_view qualifier(Space /*space*/) const override { return ""; }

  Phrase id(const Instruction& id, const LaunchGeometry& geometry) override {
    const char axis = "xyz"[id.bits];
    const std::string type = cuda_type_name(id.type);
    Phrase item = cast(type, {fmt::format("threadIdx.{}", axis)});
    if (id.code == Code::local_id) return item;
    Phrase group = cast(type, {fmt::format("blockIdx.{}", axis)});
    if (may_be_split(geometry, id.bits)) {
      group = {fmt::format("{} + ({})heddle_first_{}", group.text, type, axis), Binding::sum};
    }
    const std::int64_t size = geometry[id.bits].group_size;
    if (id.code == Code::group_id || size == 1) return group;
    return {fmt::format("{} * {} + {}", group.at_least(Binding::product), size, item.text),
            Binding::sum};
  }
  Phrase cast_to(Type to, const Phrase& value) override {
    if (!is_byte(to)) return cast(cuda_type_name(to), value);
    return {fmt::format("{}({})", use(cuda_byte_cast(to)), value.text)};
  }
  Phrase lane(Type type, const std::string& vector, std::uint64_t lane) override {
    const Phrase plain{fmt::format("{}.s[{}]", vector, lane)};
    return is_byte(type) ? cast_to(type, plain) : plain;
  }
  Phrase vector(Type of, int lanes, const std::string& parts) override {
    return {fmt::format("{}{{{{{}}}}}", type(of, lanes, 4), parts)};
  }

  std::string function(const Instruction& compute, Type from) override {
    return use(cuda_function(compute, from));
  }
  std::string atomic_function(AtomicKind kind, Type type, Space /*space*/) override {
    return use(cuda_atomic(kind, type));
  }
  std::string passing_function(const Instruction& access) override {
    if (access.type != Type::u32 || access.lanes != 4) return "";
    helpers_.emplace(passing_accesses);
    return access.code == Code::load ? "heddle_load_passing" : "heddle_store_passing";
  }
  std::string barrier(bool /*orders_global_memory*/) override { return "__syncthreads()"; }
  Phrase shuffle(const Instruction& shuffle, const Phrase& value) override {
    const auto items_on = static_cast<std::int64_t>(shuffle.bits);
    const Phrase call{fmt::format("__shfl_{}_sync(~0u, {}, {})", items_on < 0 ? "up" : "down",
                                  value.text, std::abs(items_on))};
    return size_of(shuffle.type) < 4 ? cast_to(shuffle.type, call) : call;
  }
  void admit_raw_text(std::string_view text) override {
    for (const auto& [word, meaning] : opencl_words) {
      if (text.find(word) != std::string_view::npos)
        helpers_.insert(fmt::format("#define {}{}\n", word, meaning));
    }
  }

  std::string_view restrict_word() const override { return "__restrict__"; }

  Declarations declare(std::span<const NamedMemory> arrays) override {
    std::int64_t local_bytes = 0;
    for (const auto& [memory, name] : arrays) {
      if (memory->space == Space::local) local_bytes += bytes_of(*memory);
    }
    const bool is_static = local_bytes <= cuda_static_local_bytes;
    Declarations declared;
    auto& lines = declared.lines;
    if (!is_static) lines.emplace_back("extern __shared__ __align__(16) uchar heddle_shared[];");
    for (const auto& [memory, name] : arrays) {
      const std::string element = type(memory->type, memory->lanes, 4);
      const bool is_local = memory->space == Space::local;
      if (memory->space == Space::table) {
        lines.push_back(fmt::format("static const {} {}[{}] = {};", element, name, memory->size,
                                    entries_of(*memory)));
      } else if (is_local && !is_static) {
        lines.push_back(fmt::format("{0}* const {1} = ({0}*)(heddle_shared + {2});", element, name,
                                    declared.launch_local_bytes));
        declared.launch_local_bytes += bytes_of(*memory);
      } else {
        lines.push_back(fmt::format("{}{} {}[{}];", is_local ? "__shared__ __align__(16) " : "",
                                    element, name, memory->size / memory->lanes));
      }
    }
    return declared;
  }

  std::vector<std::string> hidden_parameters(const LaunchGeometry& geometry) const override {
    if (!may_be_split(geometry, 1) && !may_be_split(geometry, 2)) return {};
    return {"long heddle_first_y", "long heddle_first_z"};
  }

  std::string heading(const Kernel& kernel) const override {
    const LaunchGeometry& geometry = kernel.geometry;
    return fmt::format(
        "// Blocks of {} x {} x {} threads.\n"
        "extern \"C\" __global__ void __launch_bounds__({}{}) ",
        geometry[0].group_size, geometry[1].group_size, geometry[2].group_size,
        geometry[0].group_size * geometry[1].group_size * geometry[2].group_size,
        kernel.resident_groups > 0 ? fmt::format(", {}", kernel.resident_groups) : "");
  }

 private:
  std::string use(CudaFunction function) {
    if (!function.definition.empty()) helpers_.insert(std::move(function.definition));
    return std::move(function.name);
  }

  std::set<std::string> helpers_;
};

}  // namespace

std::unique_ptr<Spelling> make_cuda_spelling() { return std::make_unique<CudaSpelling>(); }

}  // namespace heddle::detail
