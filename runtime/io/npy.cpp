#include <filesystem>
#include <heddle/io/npy.hpp>
#include <optional>

#include "elements/types.hpp"
#include "runtime/io/cells.hpp"
#include "runtime/io/extensions.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/npy_format.hpp"
#include "runtime/io/npz.hpp"
#include "runtime/io/numbers.hpp"
#include "runtime/io/pending_file.hpp"
#include "runtime/io/shared_file.hpp"

namespace heddle {
namespace detail {
namespace {

constexpr const char* struct_advice =
    "a struct with numbers of several types needs a file for each u.member(&S::name)";

/// An NPY file, or the one that a path like data.npz/u names in an archive.
class NpyInput {
 public:
  explicit NpyInput(const std::string& path) : NpyInput(path, length_of_file(path)) {}

  /// Its data may be used only after `unpack`.
  const NpyArray& array() const { return array_; }
  void unpack() {
    if (member_) member_->unpack();
  }

 private:
  NpyInput(const std::string& path, std::size_t length) : file_(path.substr(0, length)) {
    if (file_.bytes().starts_with("PK")) {
      member_ = open_member(file_.bytes(), path.substr(std::min(length + 1, path.size())), path);
    } else if (length < path.size()) {
      refuse(path, "{} is no folder, and no .npz archive: it starts with \"{}\"",
             path.substr(0, length), excerpt(file_.bytes().substr(0, 8)));
    }
    array_ = parse_npy(member_ ? member_->bytes() : file_.bytes(), path);
  }

  /// Of the part of the path that names a file. Without one, it is the whole.
  static std::size_t length_of_file(const std::string& path) {
    for (std::size_t end = 0; (end = path.find('/', end + 1)) != std::string::npos;) {
      if (std::error_code ignored; std::filesystem::is_regular_file(path.substr(0, end), ignored))
        return end;
    }
    return path.size();
  }

  InputFile file_;
  std::unique_ptr<ArchiveMember> member_;
  NpyArray array_;
};

/// The array that holds such a field. NumPy has complex numbers of float and double only.
NpyArray array_for(const Dimensions& extents, const CellForm& form) {
  NpyArray array;
  array.type = form.types.front();
  array.is_complex = form.is_complex && array.type >= Type::f32;
  array.shape = array_shape(extents, form);
  if (array.is_complex) array.shape.pop_back();
  if (form.is_struct) array.shape.push_back(std::ssize(form.types));
  return array;
}

void check_type(const std::string& path, const NpyArray& found, const NpyArray& wanted,
                Convert convert) {
  const bool same_kind = found.is_complex == wanted.is_complex;
  if (same_kind && (found.type == wanted.type || convert == Convert::yes)) return;
  refuse(path, "it holds {}, not {}{}", dtype_name(found.type, found.is_complex),
         dtype_name(wanted.type, wanted.is_complex),
         same_kind ? ": pass Convert::yes, or convert the array with astype" : "");
}

std::string converted(const std::string& path, std::string_view numbers, Type from, Type to) {
  const std::size_t count = numbers.size() / size_of(from);
  std::string result(count * size_of(to), '\0');
  for (std::size_t k = 0; k < count; ++k) {
    const long double value = load_number(from, &numbers[k * size_of(from)]);
    if (!store_number(to, &result[k * size_of(to)], value)) {
      refuse(path, "its number {} is {}, which {} cannot hold", k, static_cast<double>(value),
             dtype_name(to));
    }
  }
  return result;
}

/// As the field holds them. They lie in `copy` if the file holds them in another way.
std::string_view numbers_for(const Named& field, NpyInput& file, const std::string& path,
                             Convert convert, std::string& copy) {
  const NpyArray& found = file.array();
  const NpyArray wanted = array_for(extents_of(field), field.form);
  check_type(path, found, wanted, convert);
  if (found.shape != wanted.shape) {
    const bool reversed = found.shape == Dimensions(wanted.shape.rbegin(), wanted.shape.rend());
    refuse(path, "its shape is {}, and {} needs {}{}", tuple_text(found.shape), label_of(field),
           tuple_text(wanted.shape),
           reversed ? ": x is NumPy's last axis, so transpose the array" : "");
  }
  file.unpack();
  std::string_view numbers = found.data;
  if (found.fortran_order || found.big_endian) numbers = copy = native_numbers(found);
  if (found.type != wanted.type) numbers = copy = converted(path, numbers, found.type, wanted.type);
  return numbers;
}

WriteFile begin_npy(const Path& path, const Named& field, Where where) {
  check_extension(path.text, "npy");
  if (mixes_types(field.form)) cannot_write(path.text, "{}", struct_advice);
  const std::string header = npy_header(array_for(extents_of(field), field.form));

  if (Ranks* ranks = ranks_of(FieldList{field})) {
    FirstRank first(*ranks, where);
    std::optional<OutputFile> file;
    first.attempt([&] { file.emplace(path.text).write(header); });
    first.finish();
    const std::int64_t bytes = count_of(extents_of(field)) * cell_bytes(field.form);
    SharedFile shared(*ranks, path.text, file ? &*file : nullptr, std::ssize(header) + bytes,
                      where);
    shared.write(field, std::ssize(header), [](std::int64_t, std::string_view) {});
    shared.leave(false);
    first.attempt([&] { file->commit(); });
    first.finish();
    return {};
  }
  return [=, snapshot = Snapshot(field, where)]() mutable {
    OutputFile file(path.text);
    file.write(header);
    snapshot.stream([&](std::string_view piece) { file.write(piece); });
    file.commit();
  };
}

std::array<std::int64_t, max_rank> extents_in(const Path& path, const CellForm& form, int rank) {
  if (mixes_types(form)) refuse(path.text, "{}", struct_advice);
  const NpyInput file(path.text);
  const NpyArray& found = file.array();
  const NpyArray wanted = array_for(Dimensions(rank), form);
  check_type(path.text, found, wanted, Convert::yes);
  if (found.shape.size() != wanted.shape.size()) {
    refuse(path.text, "its shape is {}, and the field needs an array of {} axes",
           tuple_text(found.shape), wanted.shape.size());
  }
  std::array<std::int64_t, max_rank> extents{};
  for (int axis = 0; axis < rank; ++axis) extents[axis] = found.shape[rank - 1 - axis];
  return extents;
}

}  // namespace

PendingFileRef pending_npy(const Path& path, const Named& field, Where where) {
  return pending(path, FieldList{field}, where, [&] { return begin_npy(path, field, where); });
}

std::array<std::int64_t, max_rank> npy_extents(const Path& path, const CellForm& form, int rank,
                                               Where where) {
  std::array<std::int64_t, max_rank> extents{};
  at_line(where, [&] { extents = extents_in(path, form, rank); });
  return extents;
}

}  // namespace detail

void load_npy(const detail::Path& path, const detail::Named& field, Convert convert,
              detail::Where where) {
  using namespace detail;
  std::optional<NpyInput> file;
  std::string copy;
  std::string_view numbers;
  at_line(where, [&] {
    if (mixes_types(field.form)) refuse(path.text, "{}", struct_advice);
    on_every_rank(ranks_of(FieldList{field}), "reading an NPY file", [&] {
      numbers = numbers_for(field, file.emplace(path.text), path.text, convert, copy);
    });
  });
  write_packed(field, numbers, where);
}

}  // namespace heddle
