#include "runtime/program/joined_source.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace heddle::detail {
namespace {

/// Where the kernel's heading names it. A comment may have any text.
std::size_t place_of(const std::string& kernel, std::string_view text) {
  const std::string declared = kernel + "(";
  std::size_t at = text.find(declared);
  for (; at != std::string_view::npos; at = text.find(declared, at + 1)) {
    const std::string_view line = text.substr(text.rfind('\n', at) + 1);
    const bool starts_word = text[at - 1] == ' ' || text[at - 1] == '\n';
    if (starts_word && !line.starts_with("//") && !line.starts_with(' ')) break;
  }
  return at;
}

}  // namespace

void JoinedSource::add(const Plan& plan) {
  if (plan.source.empty() || !sources_.insert(plan.source).second) return;
  std::set<std::string> own_names;
  std::size_t first = std::string::npos;
  for (const Step& step : plan.steps) {
    const auto* launch = std::get_if<LaunchStep>(&step);
    if (launch != nullptr && own_names.insert(launch->kernel).second)
      first = std::min(first, place_of(launch->kernel, plan.source));
  }
  // An empty line and a comment stand before each kernel.
  const std::size_t start = plan.source.rfind("\n\n//", first) + 1;
  add_prelude(std::string_view(plan.source).substr(0, start));
  std::string kernels = plan.source.substr(start);
  for (const std::string& name : own_names) {
    if (names_.insert(name).second) continue;
    const std::string other = free_name_like(name, own_names);
    kernels.replace(place_of(name, kernels), name.size(), other);
    names_.insert(other);
  }
  kernels_ += kernels;
}

/// A definition starts after an empty line, and at the margin.
void JoinedSource::add_prelude(std::string_view text) {
  while (!text.empty()) {
    std::size_t end = text.find("\n\n");
    while (end < text.size() - 2 && (text[end + 2] == ' ' || text[end + 2] == '}'))
      end = text.find("\n\n", end + 1);
    end = std::min(end, text.size() - 1) + 1;
    if (const auto [paragraph, is_new] = paragraphs_.emplace(text.substr(0, end)); is_new)
      prelude_ += (prelude_.empty() ? "" : "\n") + *paragraph;
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

std::string JoinedSource::free_name_like(const std::string& name,
                                         const std::set<std::string>& others) const {
  for (std::size_t number = 1;; ++number) {
    std::string other = fmt::format("{}_{}", name.substr(0, name.rfind('_')), number);
    if (!names_.contains(other) && !others.contains(other)) return other;
  }
}

}  // namespace heddle::detail
