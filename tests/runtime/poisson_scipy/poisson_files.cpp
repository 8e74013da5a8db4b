// Usage: poisson_files FOLDER default|multigrid|terms
// Solves for x.npy from b.npy, in the box whose faces are in faces0.npy and faces1.npy. With
// `terms` it also reads k.npy, diagonal.npy and solid.npy. The rules are those of spsolve_test.py.
#include <heddle/heddle.hpp>
#include <iostream>

namespace hd = heddle;

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("it takes a folder and a method");
  const std::string folder = std::string(argv[1]) + '/', method = argv[2];
  const hd::Device device = hd::Device::best();
  const auto axis = [&](const char* file) {
    return hd::Axis::stretched(hd::load_npy<double, 1>(device, folder + file).read());
  };
  const auto cells = [&](const char* file) {
    return hd::load_npy<double, 3>(device, folder + file);
  };
  const auto b = cells("b.npy");
  const hd::Domain box(axis("faces0.npy"), axis("faces1.npy"),
                       hd::Axis(b.shape()[2], 0, 1).periodic());

  hd::Field<double, 3> x(device, box.cells());
  x.set_boundary(0, hd::Side::low, hd::Boundary::dirichlet(1));
  x.set_boundary(0, hd::Side::high, hd::Boundary::neumann(2));
  x.set_boundary(1, hd::Side::low, hd::Boundary::robin(3, 1, -1));
  x.set_boundary(1, hd::Side::high, hd::Boundary::fixed(0.5));
  if (method == "terms") {
    hd::solve_poisson(x, b, {},
                      {.coefficient = cells("k.npy"),
                       .diagonal = cells("diagonal.npy"),
                       .solid = cells("solid.npy") > 0});
  } else {
    hd::solve_poisson(x, b, {}, {.multigrid = method == "multigrid"});
  }
  hd::save_npy(folder + "x.npy", x);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
