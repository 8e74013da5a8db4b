#pragma once

#include <functional>
#include <heddle/heddle.hpp>
#include <memory>
#include <string>
#include <vector>

#include "results.hpp"

namespace bench::solvers {

template <class T, int N>
hd::Expr<double> sum_of_squares(const hd::Field<T, N>& field) {
  return hd::sum(hd::cast<double>(field * field));
}

// A loss, and the fields by which it is differentiated.
class Objective {
 public:
  template <class T, int N>
  void add_input(const std::string& name, const hd::Field<T, N>& field) {
    const auto derivative = std::make_shared<hd::Field<T, N>>(field.device(), field.shape());
    inputs.emplace_back(field, *derivative);
    shows_.emplace_back([=](Results& results) { results.add_field(name, *derivative); });
  }

  void show_gradient(Results& results) const {
    for (const auto& show : shows_) show(results);
  }

  std::function<hd::Expr<double>()> loss;
  std::vector<hd::Differential> inputs;

 private:
  std::vector<std::function<void(Results&)>> shows_;
};

}  // namespace bench::solvers
