// Usage: transform_files [FUNCTION TYPE INPUT RESULT]...
// Overwrites each RESULT, which gives the shape. The files are NPY of three axes, in double.
#include <heddle/heddle.hpp>
#include <iostream>
#include <map>

namespace hd = heddle;

namespace {

using Complex = hd::Complex<double>;
using Job = std::function<void(const hd::Device&, int type, const char* input, const char* result)>;

template <class From, class To>
Job job(void (*transform)(hd::Field<To, 3>&, const hd::Field<From, 3>&, int)) {
  return [=](const hd::Device& device, int type, const char* input, const char* result) {
    auto to = hd::load_npy<To, 3>(device, result);
    transform(to, hd::load_npy<From, 3>(device, input), type);
    hd::save_npy(result, to);
  };
}

const std::map<std::string, Job> by_scipys_name{
    {"fftn", job<Complex, Complex>([](auto& to, auto& from, int) { hd::fft(to, from); })},
    {"ifftn", job<Complex, Complex>([](auto& to, auto& from, int) { hd::inverse_fft(to, from); })},
    {"rfftn", job<double, Complex>([](auto& to, auto& from, int) { hd::real_fft(to, from); })},
    {"irfftn",
     job<Complex, double>([](auto& to, auto& from, int) { hd::inverse_real_fft(to, from); })},
    {"dctn",
     job<double, double>([](auto& to, auto& from, int k) { hd::cosine_transform(to, from, k); })},
    {"idctn", job<double, double>(
                  [](auto& to, auto& from, int k) { hd::inverse_cosine_transform(to, from, k); })},
    {"dstn",
     job<double, double>([](auto& to, auto& from, int k) { hd::sine_transform(to, from, k); })},
    {"idstn", job<double, double>(
                  [](auto& to, auto& from, int k) { hd::inverse_sine_transform(to, from, k); })}};

}  // namespace

int main(int argc, char** argv) try {
  const hd::Device device = hd::Device::best();
  for (int at = 1; at + 3 < argc; at += 4)
    by_scipys_name.at(argv[at])(device, std::stoi(argv[at + 1]), argv[at + 2], argv[at + 3]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
