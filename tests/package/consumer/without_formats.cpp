// Prints what a Heddle without its optional libraries says when they are needed.
#include <fstream>
#include <heddle/heddle.hpp>
#include <iostream>

namespace {

void try_out(const auto& call) {
  try {
    call();
  } catch (const heddle::Error& error) {
    std::cout << error.what() << '\n';
  }
}

}  // namespace

int main() {
  heddle::Field<float, 2> u(heddle::Device::best(), {4, 4});
  try_out([&] { heddle::save_png("u.png", {"u", u}); });
  try_out([&] { heddle::save_checkpoint("u.h5", 0, {{"u", u}}); });
  std::ofstream("u.npz") << "PK";
  try_out([&] { heddle::load_npy("u.npz/u", u); });
  try_out([&] {
    heddle::cosine_transform(u, u);
    std::cout << "cuFFT needs nothing at build time\n";
  });
}
