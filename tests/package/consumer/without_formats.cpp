// Prints what a Heddle without its optional libraries says when they are needed.
#include <heddle/heddle.hpp>
#include <iostream>

int main() {
  const heddle::Field<float, 2> u(heddle::Device::best(), {4, 4});
  try {
    heddle::save_png("u.png", {"u", u});
  } catch (const heddle::Error& error) {
    std::cout << error.what() << '\n';
  }
  try {
    heddle::save_checkpoint("u.h5", 0, {{"u", u}});
  } catch (const heddle::Error& error) {
    std::cout << error.what() << '\n';
  }
}
