// How elements show themselves to people.
#include <acl/aclUtilities.h>

#include <cmath>
#include <deque>
#include <unordered_set>

#include "elements/formula.hpp"
#include "text/parser.hpp"

namespace acl {
namespace detail {
namespace {

/// Shared parts are spelt out each time, so the text can grow exponentially.
constexpr std::size_t max_text_bytes = std::size_t{64} << 20;

bool loads_unaligned(const KernelConfiguration& configuration) {
  return configuration.unaligned && configuration.vectorWidth > 1;
}

std::string vector_name(TypeID type, unsigned int width) {
  return fmt::format("{}{}", name_of(type), width > 1 ? std::to_string(width) : "");
}

std::string literal(TypeID type, const void* values, std::size_t i = 0) {
  return with_type(type, [&]<class T>(T) -> std::string {
    const T value = static_cast<const T*>(values)[i];
    std::string text = fmt::format("{}", value);
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(value)) return "NAN";
      if (std::isinf(value)) return value > 0 ? "INFINITY" : "(-INFINITY)";
      if (text.find_first_of(".e") == std::string::npos) text += ".0";
    }
    text += type == TYPE_FLOAT ? "f" : type == TYPE_LONG ? "L" : "";
    return text.starts_with('-') ? "(" + text + ")" : text;
  });
}

class Description {
 public:
  explicit Description(const KernelConfiguration& configuration)
      : width_(configuration.vectorWidth), is_unaligned_(loads_unaligned(configuration)) {}

  std::string of(const Formula& root) {
    std::string text;
    std::vector<Piece> pending{Piece(root, nullptr)};
    while (!pending.empty()) {
      const Piece piece = std::move(pending.back());
      pending.pop_back();
      text += piece.text;
      if (text.size() + pending.size() > max_text_bytes) {
        fail("this element's text is longer than {} bytes: see getKernelSource()", max_text_bytes);
      }
      if (piece.formula == nullptr) continue;
      const Pieces parts = parts_of(piece);
      pending.insert(pending.end(), parts.rbegin(), parts.rend());
    }
    return text;
  }

 private:
  /// Either text or a formula.
  struct Piece {
    Piece(std::string words) : text(std::move(words)) {}
    Piece(const char* words) : text(words) {}
    Piece(const Formula& part, const Piece* filter, bool scalar = false)
        : formula(&part), index(filter), is_scalar(scalar) {}

    std::string text;
    const Formula* formula = nullptr;
    /// What an excerpt has put in place of the index.
    const Piece* index = nullptr;
    /// An address or a subscript, which is not loaded as a vector.
    bool is_scalar = false;
  };
  using Pieces = std::vector<Piece>;

  static const Formula& behind_excerpts(const Formula& formula) {
    const Formula* source = &formula;
    while (source->kind == Kind::excerpt) source = &source->operand(0);
    return *source;
  }

  Pieces lanes(const Piece& index) const {
    if (width_ <= 1) return {index};
    std::string offsets = fmt::format(" + (uint{})(0", width_);
    for (unsigned int lane = 1; lane < width_; ++lane) offsets += fmt::format(", {}", lane);
    return {is_unaligned_ ? std::string("(") : fmt::format("({} * ", width_), index,
            offsets + "))"};
  }

  Pieces parts_of(const Piece& piece) {
    const Formula& f = *piece.formula;
    const Piece index = piece.index != nullptr ? *piece.index : Piece(INDEX);
    const bool as_vector = is_unaligned_ && !piece.is_scalar;
    const auto at = [&](std::size_t i) {
      return Piece(f.operand(i), piece.index, piece.is_scalar);
    };
    const auto list = [&](const std::string& start, const char* between, const char* end) {
      Pieces parts{start};
      for (std::size_t i = 0; i < f.operands.size(); ++i)
        parts.insert(parts.end(), {i > 0 ? between : "", at(i)});
      parts.emplace_back(end);
      return parts;
    };
    switch (f.kind) {
      case Kind::constant: return {literal(f.type, f.values.get())};
      case Kind::array:
      case Kind::local_array:
        if (as_vector) return {fmt::format("vload{}(0, &{}[", width_, f.text), index, "])"};
        [[fallthrough]];
      case Kind::private_array: return {f.text + "[", index, "]"};
      case Kind::index: return {index};
      case Kind::lane_index: return lanes(index);
      case Kind::group_id: return {"groupID"};
      case Kind::prefix: return {"(" + f.text, at(0), ")"};
      case Kind::assignment:
        if (as_vector && f.text == "=" && behind_excerpts(f.operand(0)).is_array()) {
          return {fmt::format("vstore{}(", width_), at(1), ", 0, &",
                  Piece(f.operand(0), piece.index, true), ")"};
        }
        [[fallthrough]];
      case Kind::infix: return {"(", at(0), " " + f.text + " ", at(1), ")"};
      case Kind::call: return list(f.text + "(", ", ", ")");
      case Kind::atomic: return list(f.text + "(&", ", ", ")");
      case Kind::convert: {
        const std::string type = vector_name(f.type, width_);
        return list(f.text.empty() ? "(" + type + ")(" : "convert_" + type + "(", "", ")");
      }
      case Kind::choice: return {"(", at(0), " ? ", at(1), " : ", at(2), ")"};
      case Kind::excerpt:
        return {Piece(f.operand(0), &filters_.emplace_back(f.operand(1), piece.index, true),
                      piece.is_scalar)};
      case Kind::parsed:
        return {
            Piece(formula_of(parsed_.emplace_back(parse_text(f))), piece.index, piece.is_scalar)};
      case Kind::sequence: return list("", "; ", "");
      case Kind::branch: return {"if (", at(0), ") { ", at(1), "; } else { ", at(2), "; }"};
      case Kind::loop: return {"for (", at(0), "; ", at(1), "; ", at(2), ") { ", at(3), "; }"};
      case Kind::group_copy:
        return {"async_work_group_copy(" + f.operand(1).text + " + ",
                at(3),
                ", " + f.operand(0).text + " + ",
                at(2),
                ", ",
                at(4),
                ", 0)"};
      case Kind::reduction: return list(f.text + "(", "", ")");
      default: return {f.text};
    }
  }

  unsigned int width_;
  bool is_unaligned_;
  std::deque<Piece> filters_;
  std::vector<Element> parsed_;
};

/// The elements of the array's own type, which is a vector's if it is aligned.
unsigned int stored_width(const KernelConfiguration& configuration) {
  return configuration.unaligned ? 1 : configuration.vectorWidth;
}

}  // namespace
}  // namespace detail

using detail::Kind;

std::string ElementBase::str(const KernelConfiguration& configuration) const {
  return detail::Description(configuration).of(*formula_);
}

std::string ElementBase::getName() const {
  if (formula_->kind == Kind::constant) return str();
  return formula_->is_memory() ? formula_->text : "";
}

std::string ElementBase::getAddressSpaceQualifier() const {
  switch (formula_->kind) {
    case Kind::array: return "__global";
    case Kind::local_array: return "__local";
    case Kind::private_variable:
    case Kind::private_array: return "__private";
    default: return "";
  }
}

std::string ElementBase::getTypeSignature(const KernelConfiguration& configuration) const {
  const detail::Formula& f = *formula_;
  if (f.kind == Kind::variable) return fmt::format("{} {}", detail::name_of(f.type), f.text);
  if (f.kind != Kind::array) return "";
  return fmt::format("__global {} *{}",
                     detail::vector_name(f.type, detail::stored_width(configuration)), f.text);
}

std::string ElementBase::getLocalDeclaration(const KernelConfiguration& configuration) const {
  const detail::Formula& f = *formula_;
  if (f.kind == Kind::private_variable) {
    return detail::vector_name(f.type, configuration.vectorWidth) + " " + f.text;
  }
  if (f.kind == Kind::local_array) {
    const unsigned int width = detail::stored_width(configuration);
    const unsigned int padded = getSize() + paddingElements(getSize(), configuration);
    return fmt::format("__local {} {}[{}]", detail::vector_name(f.type, width), f.text,
                       padded / width);
  }
  if (f.kind != Kind::private_array) return "";
  std::string values;
  for (unsigned int i = 0; i < getSize(); ++i) {
    values += (i > 0 ? ", " : "") + detail::literal(f.type, f.values.get(), i);
  }
  return fmt::format("{} {}[{}] = {{{}}}", detail::name_of(f.type), f.text, getSize(), values);
}

void ElementBase::addToKernelSource(std::vector<Element>& arguments,
                                    std::vector<Element>& localDeclarations) const {
  std::unordered_set<const detail::Formula*> seen;
  for (const Element& operand : formula_->operands) {
    detail::walk(operand, seen, [&](const Element& used) {
      const detail::Formula& f = detail::formula_of(used);
      if (f.is_memory()) (f.is_argument() ? arguments : localDeclarations).push_back(used);
    });
  }
}

}  // namespace acl
