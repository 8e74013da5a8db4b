#pragma once

#include <optional>
#include <string>
#include <vector>

namespace bench {

// A bound on a row's ratio, or on Heddle's figure where the row has no baseline.
struct Target {
  enum class Kind { at_least, at_most };
  Kind kind;
  double bound;
};

inline Target at_least(double bound) { return {Target::Kind::at_least, bound}; }
inline Target at_most(double bound) { return {Target::Kind::at_most, bound}; }

struct Row {
  std::string name;
  std::string unit;
  double heddle;
  std::optional<double> baseline = {};
  std::optional<Target> target = {};
  // What Heddle's figure comes to if each step reads and writes its data once.
  std::optional<double> gigabytes_per_second = {};
};

struct Failure {
  std::string workload;
  std::string reason;
};

// Prints a table as its rows arrive, and keeps them for JSON.
class Report {
 public:
  // `bandwidth` is in GB/s, or 0 if no row needs it; a `vector_width` of 0 is the library's choice.
  Report(std::string device, double bandwidth, int vector_width);

  void add(const Row& row);
  void add(const Failure& failure);

  bool has_failures() const { return !failures_.empty(); }
  std::string json() const;

 private:
  std::optional<double> bandwidth_share(const Row& row) const;

  std::string device_;
  double bandwidth_;
  int vector_width_;
  std::vector<Row> rows_;
  std::vector<Failure> failures_;
};

}  // namespace bench
