// Usage: solve_files METHOD FOLDER...
// Each folder has a system in NPY files, and gets its solution as x.npy.
#include <filesystem>
#include <heddle/heddle.hpp>
#include <iostream>

namespace hd = heddle;

namespace {

void solve_sparse(const hd::Device& device, const std::filesystem::path& folder, bool is_definite) {
  const auto b = hd::load_npy<double, 1>(device, folder / "b.npy");
  const hd::SparseMatrix<double> a(device, b.size(), b.size(),
                                   hd::load_npy<int, 1>(device, folder / "starts.npy").read(),
                                   hd::load_npy<int, 1>(device, folder / "columns.npy").read(),
                                   hd::load_npy<double, 1>(device, folder / "values.npy").read());
  hd::Array<double> x(device, b.size());
  const auto apply = [&](auto v) { return a * v; };
  const auto jacobi = [&](auto r) { return r / a.diagonal(); };
  const auto iterations = is_definite
                              ? hd::solve_linear(x, apply, b, {.conjugate_gradients = true}, jacobi)
                              : hd::solve_linear(x, apply, b);
  std::cout << iterations.get() << '\n';
  hd::save_npy(folder / "x.npy", x);
}

void solve_lines(const hd::Device& device, const std::filesystem::path& folder) {
  const auto load = [&](const char* name) {
    return hd::load_npy<double, 2>(device, folder / name);
  };
  auto x = load("b.npy");
  hd::solve_tridiagonal(x, load("lower.npy"), load("diagonal.npy"), load("upper.npy"), x, 0);
  hd::save_npy(folder / "x.npy", x);
}

}  // namespace

int main(int argc, char** argv) try {
  const hd::Device device = hd::Device::best();
  const std::string method = argc > 1 ? argv[1] : "";
  for (int at = 2; at < argc; ++at) {
    method == "tridiagonal" ? solve_lines(device, argv[at])
                            : solve_sparse(device, argv[at], method == "definite");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
