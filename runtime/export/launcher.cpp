// Writes a Program as kernels, a header and a launcher.
#include <fmt/format.h>

#include <algorithm>
#include <heddle/export.hpp>

#include "elements/fail.hpp"
#include "generator/graph/check.hpp"
#include "runtime/export/files.hpp"
#include "runtime/export/launcher_text.hpp"
#include "runtime/export/outline.hpp"

namespace heddle {
namespace detail {
namespace {

constexpr std::string_view notice = "/* Exported by Heddle, in format 1. */\n";

static_assert(sizeof(CheckRecord) == 48 && max_rank == 4, "as the launcher's `struct record`");

/// A string literal. `@` would become the Program's name, and `?` may start a trigraph.
std::string literal(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '?') result += '\\';
    const bool is_plain = c >= ' ' && c <= '~' && c != '@';
    result += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return result + '"';
}

/// C has no half, and a device's bool is one byte.
std::string_view c_type_of(Type type) {
  return name_of(type == Type::f16 ? Type::u16 : type == Type::boolean ? Type::u8 : type);
}

class LauncherWriter {
 public:
  LauncherWriter(const Outline& outline, Dialect dialect)
      : outline_(outline),
        is_cuda_(dialect == Dialect::cuda),
        text_(is_cuda_ ? cuda_launcher : opencl_launcher) {
    for (std::size_t part = 0; part < outline.parts.size(); ++part) add_steps(part);
  }

  void write(const std::filesystem::path& folder) const {
    for (const Outline::Part& part : outline_.parts) {
      if (!part.plan.source.empty()) write_export(folder / file_of(part), part.plan.source);
    }
    write_export(folder / (outline_.name + ".h"), named(header()));
    write_export(folder / fmt::format("{}_launcher{}", outline_.name, text_.extension),
                 named(launcher()));
  }

 private:
  std::string named(std::string_view text) const {
    std::string result;
    for (const char c : text) c == '@' ? result += outline_.name : result += c;
    return result;
  }

  std::string file_of(const Outline::Part& part) const {
    return part.name + std::string(text_.kernel_extension);
  }

  std::span<const Outline::Slot> arguments() const {
    return std::span(outline_.slots).first(outline_.arguments);
  }

  std::int64_t room_of(int slot) const {
    const std::int64_t bytes = std::max<std::int64_t>(outline_.slots[slot].bytes, 1);
    return slot < outline_.arguments ? bytes : round_up(bytes, buffer_alignment);
  }

  std::string signature_of(std::string_view function) const {
    std::string text =
        fmt::format("{} @_{}(@_program* program, int64_t steps", text_.status, function);
    for (const Outline::Slot& argument : arguments())
      text += fmt::format(", {} {}", text_.buffer, argument.name);
    return text + ")";
  }

  std::string describe_argument(int slot) const {
    const std::string& name = outline_.slots[slot].name;
    const Grid& grid = *outline_.slots[slot].grid;
    const std::map<std::int64_t, Type>& members = outline_.slots[slot].members;
    std::string text =
        fmt::format("\n/* {}: {} of ", name,
                    grid.shape.rank == 0 ? "one value" : describe(grid.shape) + " cells");
    if (!members.empty() && size_of(members.begin()->second) == grid.cell_bytes) {
      const Type type = members.begin()->second;
      text += fmt::format("{}. */\ntypedef {} @_{}_type;\n", name_of(type), c_type_of(type), name);
    } else {
      text += fmt::format("{} bytes{}", grid.cell_bytes, members.empty() ? ", only swapped" : "");
      for (const auto& [byte, type] : members)
        text += fmt::format(", {} at byte {}", name_of(type), byte);
      text += ". */\n";
    }
    text += fmt::format("#define @_{}_bytes {}\n", name, room_of(slot));
    if (grid.shape.rank > 0)
      text += fmt::format("#define @_{}_offset {}\n", name, grid.layout.offset);
    for (int axis = 1; axis < grid.shape.rank; ++axis) {
      text +=
          fmt::format("#define @_{}_stride_{} {}\n", name, "xyzw"[axis], grid.layout.strides[axis]);
    }
    return text;
  }

  std::string describe_probe_limit() const {
    if (outline_.probe_limit.message.empty()) return "";
    return fmt::format("\n   A probe's series holds {} steps: a call with more gives @_failed.",
                       outline_.probe_limit.steps);
  }

  std::string header() const {
    std::string layouts;
    for (int slot = 0; slot < outline_.arguments; ++slot) layouts += describe_argument(slot);
    return fmt::format(
        R"({notice}#ifndef HEDDLE_EXPORT_@
#define HEDDLE_EXPORT_@

{includes}#include <stdint.h>

/* A buffer has at least `bytes`. The cell (x, y, z) is number offset + x + y * stride_y +
   z * stride_z in it, and what lies between cells may be overwritten. */
{layouts}
#ifdef __cplusplus
extern "C" {{
#endif

typedef struct @_program @_program;

/* {comment} */
{status} @_create(@_program** program, {parameters});
/* Queues the steps. The buffers are distinct, and get the results.
   {waits}{probes} */
{run};
/* Queues the steps, and never waits. The next @_wait tells of a failure. */
{queue};
/* Waits for the steps. If a check has failed in them, it gives @_failed, once. */
{status} @_wait(@_program* program);
#define @_failed {failed}
/* What failed last, and on which line of the solver's source; or "". */
const char* @_message(const @_program* program);
/* What step_index() gives in the next step. Setting it also gives each Program that this one calls
   the count that it has after so many steps. */
int64_t @_steps_run(const @_program* program);
{status} @_set_steps_run(@_program* program, int64_t steps);
/* Waits for the steps. */
void @_destroy(@_program* program);

#ifdef __cplusplus
}}
#endif
#endif
)",
        fmt::arg("notice", notice), fmt::arg("includes", text_.includes),
        fmt::arg("layouts", layouts), fmt::arg("comment", text_.create_comment),
        fmt::arg("status", text_.status), fmt::arg("parameters", text_.create_parameters),
        fmt::arg("run", signature_of("run")), fmt::arg("queue", signature_of("queue")),
        fmt::arg("failed", text_.failed), fmt::arg("probes", describe_probe_limit()),
        fmt::arg("waits", check_count_ > 0 ? "The kernels have checks, so it ends as " +
                                                 outline_.name + "_wait does."
                                           : "The kernels need no checks, so it does not wait."));
  }

  std::string slot_for(const Argument& argument, const Outline::Part& part) const {
    switch (argument.kind) {
      case Argument::Kind::step_index: return "STEP";
      case Argument::Kind::check_tag: return "TAG";
      case Argument::Kind::check_record: return "RECORD";
      default: return std::to_string(part.slots[argument.index]);
    }
  }

  void add_checks(const KernelChecks& kernel) {
    for (const Check& check : kernel.checks) {
      const std::string where =
          located(fmt::format(" \"{}\"", kernel.program.value_or(outline_.name)), check.where);
      checks_ +=
          fmt::format("    {{{}, {}, {}}},\n", literal(check.what), literal(where), check.rank);
      longest_check_ = std::max(longest_check_, check.what.size() + where.size());
      ++check_count_;
    }
  }

  std::string add_launch(std::size_t place, const LaunchStep& launch) {
    const Outline::Part& part = outline_.parts[place];
    std::array<std::int64_t, 3> groups{}, group{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      groups[axis] = ceil_div(launch.geometry[axis].count, launch.geometry[axis].per_group);
      group[axis] = launch.geometry[axis].group_size;
      if (groups[axis] == 0) return "";
    }
    std::string slots;
    for (const Argument& argument : launch.arguments) slots += slot_for(argument, part) + ", ";
    const int first_check = check_count_;
    if (launch.checks) add_checks(*launch.checks);
    max_arguments_ = std::max(max_arguments_, launch.arguments.size());
    const std::string kernel = is_cuda_
                                   ? fmt::format("(const void*)part_{}::{}", place, launch.kernel)
                                   : fmt::format("\"{}\"", launch.kernel);
    launches_ +=
        fmt::format("    {{{}, {}, {{{}}}, {{{}}}, {}, {}, {}, {}, {{{}0}}}},\n", place, kernel,
                    fmt::join(groups, ", "), fmt::join(group, ", "), first_check,
                    check_count_ - first_check, launch.local_bytes, launch.arguments.size(), slots);
    return fmt::format("  TRY(launch(p, {}));\n", launch_count_++);
  }

  void add_steps(std::size_t place) {
    const Outline::Part& part = outline_.parts[place];
    steps_ += fmt::format("\nstatic status_t step_{}(@_program* p) {{\n",
                          place + 1 == outline_.parts.size() ? "main" : std::to_string(place));
    auto callee = part.callees.begin();
    for (const Step& step : part.plan.steps) {
      if (const auto* launch = std::get_if<LaunchStep>(&step)) {
        steps_ += add_launch(place, *launch);
      } else if (const auto* exchange = std::get_if<ExchangeStep>(&step)) {
        steps_ += fmt::format("  exchange(p, {}, {});\n", part.slots[exchange->a],
                              part.slots[exchange->b]);
      } else if (const auto* copy = std::get_if<CopyStep>(&step)) {
        steps_ +=
            fmt::format("  TRY(copy(p, {}, {}));\n", part.slots[copy->from], part.slots[copy->to]);
      } else {
        steps_ += fmt::format("  for (int64_t k = 0; k < {}; ++k) TRY(step_{}(p));\n",
                              callee->steps, callee->part);
        ++callee;
      }
    }
    steps_ += fmt::format("  ++p->steps[{}];\n  return OK;\n}}\n", place);
  }

  /// CUDA's kernels are compiled with the launcher, and OpenCL's are read when it starts.
  std::string kernel_files() const {
    std::string text;
    for (std::size_t place = 0; place < outline_.parts.size(); ++place) {
      const Outline::Part& part = outline_.parts[place];
      if (!is_cuda_) {
        text += fmt::format("\"{}\", ", file_of(part));
      } else if (!part.plan.source.empty()) {
        text += fmt::format("namespace {{\nnamespace part_{} {{\n#include \"{}\"\n}}\n}}\n", place,
                            file_of(part));
      }
    }
    return is_cuda_ ? text : fmt::format("static const char* const files[] = {{{}NULL}};\n", text);
  }

  /// No count may pass the library's limit.
  std::string step_counts() const {
    constexpr double most = 0x1p52;
    std::string rounds;
    double highest = 1;
    for (const Outline::Part& part : outline_.parts) {
      rounds += fmt::format("{:.0f}, ", std::min(part.rounds, most));
      highest = std::max(highest, part.rounds);
    }
    return fmt::format(
        "static const int64_t rounds[] = {{{}0}}; /* of each part, in one step */\n"
        "static const int64_t most_steps = {};\n"
        "static const int64_t series_steps = {}; /* that the probes have room for */\n"
        "static const char series_message[] = {};\n",
        rounds, static_cast<std::int64_t>(most / highest), outline_.probe_limit.steps,
        literal(outline_.probe_limit.message));
  }

  std::string launcher() const {
    constexpr std::size_t room_for_figures = 200;
    std::string slots, given;
    for (int slot = 0; slot < std::ssize(outline_.slots); ++slot) {
      const Outline::Slot& of = outline_.slots[slot];
      const bool is_scalar = of.grid && of.grid->shape.rank == 0;
      slots += fmt::format("    {{{}, {}, {}, {}}}, /* {}: {} */\n", of.bytes, room_of(slot),
                           is_scalar ? of.bytes : buffer_alignment, of.scratch, slot,
                           slot < outline_.arguments ? of.name
                           : of.grid                 ? "the body's own"
                           : slot < outline_.grids   ? "the record"
                                                     : "spare");
    }
    for (const Outline::Slot& argument : arguments()) given += argument.name + ", ";
    return fmt::format(
        R"({notice}#include "@.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

{files}
typedef {status} status_t;
typedef {buffer} buffer_t;
#define OK ((status_t)0)
#define TRY(call) do {{ const status_t tried = (call); if (tried) return tried; }} while (0)

enum {{ ARGUMENTS = {arguments}, GRIDS = {grids}, SLOTS = {slot_count}, PARTS = {parts}, LAUNCHES = {launch_count}, MAX_ARGUMENTS = {max_arguments} }};
enum {{ RECORD = GRIDS - 1, CHECKS = {check_count}, MESSAGE_BYTES = {message_bytes}, IS_FOR_CPU = {is_for_cpu:d} }};
enum {{ STEP = -1, TAG = -2 }}; /* in place of a slot: the steps so far, and the launch's number */

{step_counts}
/* The first check to fail fills it in. */
struct record {{
  uint32_t tag, check;
  int64_t step, at[4];
}};

static const struct check {{
  const char *what, *where;
  int rank;
}} checks[] = {{
{checks}    {{"", "", 0}}}};

static const struct slot {{
  size_t bytes, room, alignment;
  int scratch;
}} slots[] = {{
{slots}    {{0, 0, 0, 0}}}};

static const struct launch {{
  int part;
  const void* kernel;
  size_t groups[3], group[3];
  uint32_t first_check, check_count;
  int local_bytes, count, arguments[MAX_ARGUMENTS + 1];
}} launches[] = {{
{launches}    {{0, NULL, {{0}}, {{0}}, 0, 0, 0, 0, {{0}}}}}};

{driver}{exchange}{steps}{run}
{run_signature} {{
  const buffer_t heddle_given[] = {{{given}NULL}};
  return run(program, steps, heddle_given, 1);
}}

{queue_signature} {{
  const buffer_t heddle_given[] = {{{given}NULL}};
  return run(program, steps, heddle_given, 0);
}}
)",
        fmt::arg("notice", notice), fmt::arg("files", kernel_files()),
        fmt::arg("status", text_.status), fmt::arg("buffer", text_.buffer),
        fmt::arg("arguments", outline_.arguments), fmt::arg("grids", outline_.grids),
        fmt::arg("slot_count", outline_.slots.size()), fmt::arg("parts", outline_.parts.size()),
        fmt::arg("launch_count", launch_count_), fmt::arg("max_arguments", max_arguments_),
        fmt::arg("slots", slots), fmt::arg("launches", launches_), fmt::arg("driver", text_.driver),
        fmt::arg("exchange", launcher_exchange), fmt::arg("steps", steps_),
        fmt::arg("run", launcher_run), fmt::arg("run_signature", signature_of("run")),
        fmt::arg("queue_signature", signature_of("queue")), fmt::arg("check_count", check_count_),
        fmt::arg("message_bytes",
                 std::max(longest_check_, outline_.probe_limit.message.size()) + room_for_figures),
        fmt::arg("is_for_cpu", outline_.is_for_cpu), fmt::arg("checks", checks_),
        fmt::arg("step_counts", step_counts()), fmt::arg("given", given));
  }

  const Outline& outline_;
  bool is_cuda_;
  const LauncherText& text_;
  std::string launches_;
  int launch_count_ = 0;
  std::size_t max_arguments_ = 0;
  std::string steps_;
  std::string checks_;
  int check_count_ = 0;
  std::size_t longest_check_ = 0;
};

}  // namespace
}  // namespace detail

void export_program(const Program& program, const std::string& folder, Dialect dialect) {
  if (folder.empty()) detail::fail("export_program needs a folder: \".\" is the present one");
  const detail::Outline outline = detail::outline_of(program, dialect);
  detail::LauncherWriter(outline, dialect).write(folder);
}

}  // namespace heddle
