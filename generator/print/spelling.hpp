// What differs between dialects. The printer owns the rest: names, brackets and control flow.
#pragma once

#include <memory>
#include <span>

#include "elements/fail.hpp"
#include "generator/ir/kernel.hpp"
#include "generator/target.hpp"

namespace heddle::detail {

/// How tightly the outermost operator binds.
enum class Binding : std::uint8_t { choice, logic, comparison, bits, sum, product, prefix, atom };

struct Phrase {
  std::string text;
  Binding binding = Binding::atom;

  /// The text, in brackets if it binds less tightly than this.
  std::string at_least(Binding needed) const { return binding < needed ? "(" + text + ")" : text; }
};

inline Phrase cast(const std::string& type, const Phrase& value) {
  return {"(" + type + ")" + value.at_least(Binding::prefix), Binding::prefix};
}

struct NamedMemory {
  const Memory* memory = nullptr;
  std::string name;
};

/// The lines that open a kernel's body.
struct Declarations {
  std::vector<std::string> lines;
  /// Local memory that the launch has to provide.
  std::int64_t launch_local_bytes = 0;
};

/// One object serves one program, and collects the helper functions that its kernels call.
class Spelling {
 public:
  virtual ~Spelling() = default;

  /// Without them, vectors are only loaded, taken apart, put together and stored.
  virtual bool computes_on_vectors() const = 0;
  /// What must stand before the kernels.
  virtual std::string prelude() const = 0;
  /// Adds a function to the prelude, for kernels to call. In its text `{0}` qualifies global
  /// memory, and `{1}` compares and exchanges a uint.
  virtual void define(std::string_view function) = 0;

  /// A vector of bools is spelt as its integer mask.
  virtual std::string type(Type type, int lanes = 1, int mask_bytes = 4) = 0;
  /// Reads back as the same bits and type, in any locale.
  virtual std::string literal(Type type, std::uint64_t bits) = 0;
  virtual std::string_view qualifier(Space space) const = 0;
  virtual Phrase id(const Instruction& id, const LaunchGeometry& geometry) = 0;
  /// A cast to a scalar type, which wraps an integer.
  virtual Phrase cast_to(Type to, const Phrase& value) { return cast(type(to), value); }
  virtual Phrase lane(Type type, const std::string& vector, std::uint64_t lane) = 0;
  /// From its lanes, or all zero if `parts` is empty.
  virtual Phrase vector(Type type, int lanes, const std::string& parts) = 0;
  /// The function that computes this, or nothing if an operator does. `from` is the type of the
  /// first operand.
  virtual std::string function(const Instruction& compute, Type from) = 0;
  virtual std::string atomic_function(AtomicKind kind, Type type, Space space) = 0;
  /// `vloadN` or `vstoreN`, or a function like it.
  virtual std::string unaligned_function(const Instruction& /*access*/, Space /*space*/) {
    internal_error("this dialect has no unaligned vectors");
  }
  /// One that is called in the same way for an aligned access, if `Memory::is_passing` needs one.
  virtual std::string passing_function(const Instruction& /*access*/) { return ""; }
  virtual std::string barrier(bool orders_global_memory) = 0;
  virtual Phrase shuffle(const Instruction& /*shuffle*/, const Phrase& /*value*/) {
    internal_error("this dialect has no shuffles");
  }
  /// Lines before a loop. No round of a pipeline touches what another writes in `independent`.
  virtual std::vector<std::string> hint(LoopHint /*hint*/,
                                        std::span<const std::string> /*independent*/) const {
    return {};
  }
  /// Called for each piece of raw text.
  virtual void admit_raw_text(std::string_view /*text*/) {}

  virtual std::string_view restrict_word() const = 0;
  /// For the local and private arrays, and the tables.
  virtual Declarations declare(std::span<const NamedMemory> arrays) = 0;
  /// Parameters after the plan's arguments, which the backend fills in.
  virtual std::vector<std::string> hidden_parameters(const LaunchGeometry& /*geometry*/) const {
    return {};
  }
  /// Everything before a kernel's name.
  virtual std::string heading(const Kernel& kernel) const = 0;

 protected:
  std::string entries_of(const Memory& table) {
    std::string text;
    for (const std::uint64_t entry : table.entries)
      text += (text.empty() ? "" : ", ") + literal(table.type, entry);
    return '{' + text + '}';
  }
};

std::unique_ptr<Spelling> make_opencl_spelling(const Target& target);
std::unique_ptr<Spelling> make_cuda_spelling();

}  // namespace heddle::detail
