#include "runtime/io/npy_format.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "elements/types.hpp"
#include "runtime/io/dimensions.hpp"
#include "runtime/io/file.hpp"

namespace heddle::detail {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t max_axes = 64;  // NumPy's own limit

int element_bytes(const NpyArray& array) {
  return size_of(array.type) * (array.is_complex ? 2 : 1);
}

/// Such as "f4".
std::string type_code(const NpyArray& array) {
  char kind = is_signed(array.type) ? 'i' : 'u';
  if (array.type == Type::boolean) kind = 'b';
  if (is_floating(array.type)) kind = array.is_complex ? 'c' : 'f';
  return fmt::format("{}{}", kind, element_bytes(array));
}

/// Reads the Python dictionary that describes the array.
class HeaderParser {
 public:
  HeaderParser(std::string_view text, std::string_view path) : rest_(text), path_(path) {}

  NpyArray parse() {
    std::set<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      if (!keys.insert(key).second) refuse(path_, "its header has '{}' twice", excerpt(key));
      expect(":");
      parse_value(key);
      if (!accept(",") && !rest_.starts_with('}')) unexpected("',' or '}'");
    }
    skip_space();
    if (!rest_.empty()) unexpected("nothing more");
    for (const char* key : {"descr", "fortran_order", "shape"}) {
      if (!keys.contains(key)) refuse(path_, "its header lacks '{}'", key);
    }
    return array_;
  }

 private:
  void parse_value(std::string_view key) {
    if (key == "descr") {
      if (accept("[")) refuse(path_, "it holds records: save each column as an array of its own");
      set_type(quoted());
    } else if (key == "fortran_order") {
      array_.fortran_order = accept("True");
      if (!array_.fortran_order) expect("False");
    } else if (key == "shape") {
      parse_shape();
    } else {
      refuse(path_, "its header has the unknown key '{}'", excerpt(key));
    }
  }

  void set_type(std::string_view descr) {
    array_.big_endian = descr.starts_with('>');
    std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    if (code == "?") code = "b1";
    array_.is_complex = code.starts_with('c');
    const Type first = array_.is_complex ? Type::f32 : Type::boolean;
    for (int type = static_cast<int>(first); type <= static_cast<int>(Type::f64); ++type) {
      array_.type = static_cast<Type>(type);
      if (type_code(array_) == code) return;
    }
    if (code.starts_with('O')) refuse(path_, "it holds pickled Python objects, not numbers");
    refuse(path_, "no field holds its dtype, '{}': convert the array with astype", excerpt(descr));
  }

  void parse_shape() {
    expect("(");
    while (!accept(")")) {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) unexpected("an extent");
      rest_.remove_prefix(end - rest_.data());
      if (array_.shape.size() == max_axes) refuse(path_, "it has more than {} axes", max_axes);
      array_.shape.push_back(extent);
      accept("L");  // from Python 2
      if (!accept(",") && !rest_.starts_with(')')) unexpected("',' or ')'");
    }
  }

  std::string_view quoted() {
    skip_space();
    const bool opens = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = opens ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) unexpected("a quoted string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }
  bool accept(std::string_view word) {
    skip_space();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  void expect(std::string_view word) {
    if (!accept(word)) unexpected(fmt::format("'{}'", word));
  }
  [[noreturn]] void unexpected(std::string_view wanted) const {
    refuse(path_, "its header has \"{}\" where {} should be", excerpt(rest_), wanted);
  }

  std::string_view rest_, path_;
  NpyArray array_;
};

/// Takes the header's text from the front of `bytes`.
std::string_view take_header(std::string_view& bytes, std::string_view path) {
  if (!magic.starts_with(bytes.substr(0, magic.size()))) {
    refuse_start(path, "NPY", bytes);
  }
  const std::size_t file_size = bytes.size();
  const auto take = [&](std::size_t count) {
    if (bytes.size() < count) refuse(path, "it is truncated in its header, at byte {}", file_size);
    const std::string_view front = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return front;
  };
  const std::string_view version = take(magic.size() + 2).substr(magic.size());
  const int major = value_at<std::uint8_t>(version.data()),
            minor = value_at<std::uint8_t>(&version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    refuse(path, "it has NPY version {}.{}, and 1.0 to 3.0 are known", major, minor);
  }
  return take(major == 1 ? value_at<std::uint16_t>(take(2).data())
                         : value_at<std::uint32_t>(take(4).data()));
}

std::string reordered_from_fortran(const NpyArray& array) {
  const std::size_t rank = array.shape.size(), bytes = element_bytes(array);
  Dimensions strides(rank, static_cast<std::int64_t>(bytes)), index(rank, 0);
  for (std::size_t axis = 1; axis < rank; ++axis) {
    strides[axis] = strides[axis - 1] * array.shape[axis - 1];
  }
  std::string numbers(array.data.size(), '\0');
  std::int64_t from = 0;
  for (std::size_t to = 0; to < numbers.size(); to += bytes) {
    std::memcpy(&numbers[to], &array.data[from], bytes);
    for (std::size_t axis = rank; axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < array.shape[axis]) break;
      from -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return numbers;
}

}  // namespace

NpyArray parse_npy(std::string_view bytes, std::string_view path) {
  NpyArray array = HeaderParser(take_header(bytes, path), path).parse();
  std::int64_t size = element_bytes(array);
  for (const std::int64_t extent : array.shape) {
    if (__builtin_mul_overflow(size, std::max<std::int64_t>(extent, 1), &size)) {
      refuse(path, "its shape, {}, is larger than any array", tuple_text(array.shape));
    }
  }
  if (count_of(array.shape) == 0) size = 0;
  // As in NumPy, of several arrays saved to one file the first is read.
  const bool is_short = std::ssize(bytes) < size;
  if (is_short || (std::ssize(bytes) > size && !bytes.substr(size).starts_with(magic))) {
    refuse(path, "it is {}: {} of shape {} takes {} bytes, and {} follow the header",
           is_short ? "truncated" : "too long", dtype_name(array.type, array.is_complex),
           tuple_text(array.shape), size, bytes.size());
  }
  array.data = bytes.substr(0, size);
  return array;
}

std::string native_numbers(const NpyArray& array) {
  std::string numbers =
      array.fortran_order ? reordered_from_fortran(array) : std::string(array.data);
  if (array.big_endian) {
    const int bytes = size_of(array.type);
    for (auto at = numbers.begin(); at != numbers.end(); at += bytes) std::reverse(at, at + bytes);
  }
  return numbers;
}

std::string npy_header(const NpyArray& array) {
  constexpr std::size_t preamble = magic.size() + 4, alignment = 64;
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                  element_bytes(array) == 1 ? '|' : '<', type_code(array), tuple_text(array.shape));
  text.append(alignment - 1 - (preamble + text.size()) % alignment, ' ') += '\n';
  return std::string(magic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

std::string dtype_name(Type type, bool is_complex) {
  if (type == Type::boolean) return "bool";
  if (is_complex) return fmt::format("complex{}", 16 * size_of(type));
  const char* kind = is_signed(type) ? "int" : "uint";
  return fmt::format("{}{}", is_floating(type) ? "float" : kind, 8 * size_of(type));
}

}  // namespace heddle::detail
