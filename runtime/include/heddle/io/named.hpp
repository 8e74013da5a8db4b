// What the functions that read and write files take.
#pragma once

#include <heddle/algebra/compound_field.hpp>
#include <heddle/algebra/compound_scalar.hpp>
#include <heddle/runtime/program.hpp>
#include <heddle/solvers/particles.hpp>

namespace heddle {

/// Where a field lies in space: the centre of cell `i` is at `origin + i * spacing`.
struct Geometry {
  std::array<double, 3> origin{0, 0, 0};
  std::array<double, 3> spacing{1, 1, 1};
};

namespace detail {

/// A string or a `std::filesystem::path`, whose header is too slow to include here.
struct Path {
  Path(const char* path) : text(path) {}
  Path(std::string_view path) : text(path) {}
  Path(std::string path) : text(std::move(path)) {}
  template <class P>
    requires requires(const P& path) { path.native(); }
  Path(const P& path) : text(path.native()) {}

  std::string text;
};

/// The numbers in one cell.
struct CellForm {
  std::vector<Type> types;
  /// How they are arranged, slowest axis first: none for a number, two for a matrix.
  std::vector<std::int64_t> axes;
  bool is_complex = false;
  bool is_struct = false;
};

template <class V>
void add_axes(CellForm& form) {
  if constexpr (requires { Structure<V>::count; }) {
    form.axes.push_back(Structure<V>::count);
    add_axes<typename Structure<V>::StoredPart>(form);
  } else if constexpr (Hypercomplex<V>) {
    form.axes.push_back(Algebra<V>::size);
    form.is_complex = Algebra<V>::size == 2;
  } else {
    form.is_struct = Compound<V>;
  }
}

template <class V>
CellForm cell_form() {
  CellForm form;
  for (const auto& leaf : host_layout<V>().leaves) form.types.push_back(leaf.type);
  add_axes<V>(form);
  return form;
}

/// A field or Scalar of any type, written as `u`, or as `{"name", u}` to rename it in the file.
/// In a checkpoint it may also be Particles, or a Program, which stands for its count of steps.
struct Named {
  template <class V, int N>
  Named(const Field<V, N>& field)
      : name(field.name()), form(cell_form<V>()), leaves(leaves_of(field)) {}
  template <class T>
  Named(const Scalar<T>& scalar)
      : name(scalar.name()), form(cell_form<T>()), leaves(leaves_of(scalar)) {}
  Named(const Program& steps)
      : name(steps.name()), form(cell_form<std::int64_t>()), program(Inside::handle(steps)) {}
  template <class P>
  Named(const Particles<P>& set) : form(cell_form<P>()), particles(Inside::handle(set).live({})) {}
  Named(std::string_view new_name, Named other) : Named(std::move(other)) { name = new_name; }

  std::string name;
  CellForm form;
  std::vector<ViewRef> leaves;
  // Instead of leaves.
  std::shared_ptr<ProgramState> program;
  ParticlesRef particles;
};

/// A file whose values have been asked of the device, and which is yet to be written.
struct PendingFile;
using PendingFileRef = std::shared_ptr<PendingFile>;
void write_now(const PendingFileRef& file);

}  // namespace detail

/// Fields and scalars for one file: `{rho, {"velocity", u}}`.
using FieldList = std::vector<detail::Named>;

}  // namespace heddle
