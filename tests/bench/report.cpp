#include "report.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <string_view>
#include <utility>

namespace bench {
namespace {

constexpr std::string_view line_format = "{:<22}{:>10}{:>10}  {:<8}{:>6}  {:<8}{:<7}{:>10}\n";

std::optional<double> ratio(const Row& row) {
  if (!row.baseline) return std::nullopt;
  return row.heddle / *row.baseline;
}

bool meets(const Row& row, Target target) {
  const double value = ratio(row).value_or(row.heddle);
  return target.kind == Target::Kind::at_least ? value >= target.bound : value <= target.bound;
}

std::string text_or(std::optional<double> value, fmt::format_string<double> format,
                    const char* absent) {
  return value ? fmt::format(format, double{*value}) : absent;
}

std::string json_number(std::optional<double> value) { return text_or(value, "{:.6g}", "null"); }

std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const bool is_plain = c != '"' && c != '\\' && static_cast<unsigned char>(c) >= ' ';
    result += is_plain ? std::string(1, c) : fmt::format("\\u{:04x}", static_cast<int>(c));
  }
  return result + '"';
}

std::string json_target(const Row& row) {
  if (!row.target) return "null";
  return fmt::format(R"({{"{}": {}, "met": {}}})",
                     row.target->kind == Target::Kind::at_least ? "at_least" : "at_most",
                     row.target->bound, meets(row, *row.target));
}

std::string json_array(const std::vector<std::string>& items) {
  return items.empty() ? "[]" : fmt::format("[\n    {}\n  ]", fmt::join(items, ",\n    "));
}

}  // namespace

Report::Report(std::string device, double bandwidth, int vector_width)
    : device_(std::move(device)), bandwidth_(bandwidth), vector_width_(vector_width) {
  fmt::print("{}", device_);
  if (bandwidth_ > 0) fmt::print(": {:.1f} GB/s by the hand-written triad", bandwidth_);
  fmt::print("\n");
  if (vector_width_ != 0) fmt::print("Programs use vector width {}\n", vector_width_);
  fmt::print("\n");
  fmt::print(line_format, "workload", "Heddle", "baseline", "unit", "ratio", "target", "",
             "bandwidth");
  std::fflush(stdout);
}

void Report::add(const Row& row) {
  rows_.push_back(row);
  std::string target;
  std::string verdict;
  if (row.target) {
    target = fmt::format(
        "{} {:g}", row.target->kind == Target::Kind::at_least ? ">=" : "<=", row.target->bound);
    verdict = meets(row, *row.target) ? "met" : "MISSED";
  }
  const auto share = bandwidth_share(row);
  fmt::print(line_format, row.name, fmt::format("{:.2f}", row.heddle),
             text_or(row.baseline, "{:.2f}", ""), row.unit, text_or(ratio(row), "{:.3f}", ""),
             target, verdict, share ? fmt::format("{:.0f}%", 100 * *share) : "");
  std::fflush(stdout);
}

void Report::add(const Failure& failure) {
  failures_.push_back(failure);
  fmt::print(stderr, "{} FAILED: {}\n", failure.workload, failure.reason);
}

std::string Report::json() const {
  std::vector<std::string> rows;
  rows.reserve(rows_.size());
  for (const Row& row : rows_) {
    rows.push_back(
        fmt::format(R"({{"name": {}, "unit": {}, "heddle": {}, "baseline": {}, "ratio": {}, )"
                    R"("target": {}, "bandwidth_share": {}}})",
                    json_string(row.name), json_string(row.unit), json_number(row.heddle),
                    json_number(row.baseline), json_number(ratio(row)), json_target(row),
                    json_number(bandwidth_share(row))));
  }
  std::vector<std::string> failures;
  failures.reserve(failures_.size());
  for (const Failure& failure : failures_) {
    failures.push_back(fmt::format(R"({{"workload": {}, "reason": {}}})",
                                   json_string(failure.workload), json_string(failure.reason)));
  }
  return fmt::format(R"({{
  "device": {},
  "bandwidth_gb_per_s": {},
  "vector_width": {},
  "results": {},
  "failures": {}
}}
)",
                     json_string(device_), json_number(bandwidth_), vector_width_, json_array(rows),
                     json_array(failures));
}

std::optional<double> Report::bandwidth_share(const Row& row) const {
  if (!row.gigabytes_per_second) return std::nullopt;
  return *row.gigabytes_per_second / bandwidth_;
}

}  // namespace bench
