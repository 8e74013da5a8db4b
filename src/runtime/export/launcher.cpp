// Writes a Program as kernels, a header and a launcher.
#include <fmt/format.h>

#include <algorithm>
#include <heddle/export.hpp>

#include "elements/fail.hpp"
#include "runtime/export/files.hpp"
#include "runtime/export/launcher_text.hpp"
#include "runtime/export/outline.hpp"

namespace heddle {
namespace detail {
namespace {

constexpr std::string_view notice = "/* Exported by Heddle, in format 1. */\n";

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

  /// A kernel may touch the whole vector that a field's last cell lies in.
  std::int64_t room_of(int slot) const {
    const Outline::Slot& of = outline_.slots[slot];
    if (slot < outline_.arguments && of.grid->shape.rank == 0) return of.bytes;
    return round_up(std::max<std::int64_t>(of.bytes, 1), buffer_alignment);
  }

  std::string run_signature() const {
    std::string text = fmt::format("{} @_run(@_program* program, int64_t steps", text_.status);
    for (const Outline::Slot& argument : arguments())
      text += fmt::format(", {} {}", text_.buffer, argument.name);
    return text + ")";
  }

  std::string describe_argument(int slot) const {
    const std::string& name = outline_.slots[slot].name;
    const Grid& grid = *outline_.slots[slot].grid;
    std::string text =
        fmt::format("\n/* {}: {} of {} bytes. */\n#define @_{}_bytes {}\n", name,
                    grid.shape.rank == 0 ? "one value" : describe(grid.shape) + " cells",
                    grid.cell_bytes, name, room_of(slot));
    if (grid.shape.rank > 0)
      text += fmt::format("#define @_{}_offset {}\n", name, grid.layout.offset);
    for (int axis = 1; axis < grid.shape.rank; ++axis) {
      text +=
          fmt::format("#define @_{}_stride_{} {}\n", name, "xyzw"[axis], grid.layout.strides[axis]);
    }
    return text;
  }

  std::string header() const {
    std::string layouts;
    for (int slot = 0; slot < outline_.arguments; ++slot) layouts += describe_argument(slot);
    return fmt::format(R"({notice}#ifndef HEDDLE_EXPORT_@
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
/* Queues the steps, and returns without waiting. The buffers are distinct, and get the results. */
{run};
/* Waits for the steps. */
void @_destroy(@_program* program);

#ifdef __cplusplus
}}
#endif
#endif
)",
                       fmt::arg("notice", notice), fmt::arg("includes", text_.includes),
                       fmt::arg("layouts", layouts), fmt::arg("comment", text_.create_comment),
                       fmt::arg("status", text_.status),
                       fmt::arg("parameters", text_.create_parameters),
                       fmt::arg("run", run_signature()));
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
    for (const Argument& argument : launch.arguments) {
      slots += argument.kind == Argument::Kind::step_index
                   ? "STEP, "
                   : fmt::format("{}, ", part.slots[argument.index]);
    }
    max_arguments_ = std::max(max_arguments_, launch.arguments.size());
    const std::string kernel = is_cuda_
                                   ? fmt::format("(const void*)part_{}::{}", place, launch.kernel)
                                   : fmt::format("\"{}\"", launch.kernel);
    launches_ += fmt::format("    {{{}, {}, {{{}}}, {{{}}}, {}, {}, {{{}0}}}},\n", place, kernel,
                             fmt::join(groups, ", "), fmt::join(group, ", "), launch.local_bytes,
                             launch.arguments.size(), slots);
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

  std::string launcher() const {
    std::string slots, given;
    for (int slot = 0; slot < std::ssize(outline_.slots); ++slot) {
      const Outline::Slot& of = outline_.slots[slot];
      slots += fmt::format("    {{{}, {}, {}}}, /* {}: {} */\n", of.bytes, room_of(slot),
                           of.scratch, slot,
                           slot < outline_.arguments ? of.name
                           : of.grid                 ? "the body's own"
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
enum {{ STEP = -1 }}; /* in place of a slot: the number of steps so far */

static const struct slot {{
  size_t bytes, room;
  int scratch;
}} slots[] = {{
{slots}    {{0, 0, 0}}}};

static const struct launch {{
  int part;
  const void* kernel;
  size_t groups[3], group[3];
  int local_bytes, count, arguments[MAX_ARGUMENTS + 1];
}} launches[] = {{
{launches}    {{0, NULL, {{0}}, {{0}}, 0, 0, {{0}}}}}};

{driver}{exchange}{steps}{run}
{signature} {{
  const buffer_t heddle_given[] = {{{given}NULL}};
  return run(program, steps, heddle_given);
}}
)",
        fmt::arg("notice", notice), fmt::arg("files", kernel_files()),
        fmt::arg("status", text_.status), fmt::arg("buffer", text_.buffer),
        fmt::arg("arguments", outline_.arguments), fmt::arg("grids", outline_.grids),
        fmt::arg("slot_count", outline_.slots.size()), fmt::arg("parts", outline_.parts.size()),
        fmt::arg("launch_count", launch_count_), fmt::arg("max_arguments", max_arguments_),
        fmt::arg("slots", slots), fmt::arg("launches", launches_), fmt::arg("driver", text_.driver),
        fmt::arg("exchange", launcher_exchange), fmt::arg("steps", steps_),
        fmt::arg("run", launcher_run), fmt::arg("signature", run_signature()),
        fmt::arg("given", given));
  }

  const Outline& outline_;
  bool is_cuda_;
  const LauncherText& text_;
  std::string launches_;
  int launch_count_ = 0;
  std::size_t max_arguments_ = 0;
  std::string steps_;
};

}  // namespace
}  // namespace detail

void export_program(const Program& program, const std::string& folder, Dialect dialect) {
  if (folder.empty()) detail::fail("export_program needs a folder: \".\" is the present one");
  const detail::Outline outline = detail::outline_of(program, dialect);
  detail::LauncherWriter(outline, dialect).write(folder);
}

}  // namespace heddle
