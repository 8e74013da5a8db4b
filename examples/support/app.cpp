#include "app.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "job.hpp"

namespace example {

App::App(std::string name, const std::string& description)
    : name_(std::move(name)), flags_(std::make_unique<CLI::App>(description, name_)) {
  flags_->option_defaults()->always_capture_default();
  flags_->add_option("--device", selector_, "gpu, cpu, fpga, an index or part of a name");
  flags_->add_option("--output", folder_, "Folder for the results")->type_name("DIR");
  option("--dump", dump_, "Print the kernels");
}

App::~App() = default;

namespace {

// Unlike CLI::Range, this refuses NaN.
CLI::Validator between(double low, double high) {
  const auto check = [=](const std::string& text) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    const bool fine = !text.empty() && *end == '\0' && value >= low && value <= high;
    return fine ? "" : fmt::format("{} is not a number from {} to {}", text, low, high);
  };
  return {check, ""};
}

// Writes it in plain digits, since CLI11 would read 0100 as octal, and refuse 1e4.
CLI::Validator whole_number_between(int low, int high) {
  const auto rewrite = [=](std::string& text) {
    if (std::string fault = between(low, high)(text); !fault.empty()) return fault;
    const double value = std::strtod(text.c_str(), nullptr);
    if (value != std::trunc(value)) return text + " is not a whole number";
    text = fmt::format("{:.0f}", value);
    return std::string();
  };
  return {rewrite, ""};
}

}  // namespace

void App::option(const char* flag, int& value, int low, int high, const char* help) {
  CLI::Option* added =
      flags_->add_option(flag, value, help)->transform(whole_number_between(low, high));
  if (value < low) added->default_str("");  // the example chooses
}

void App::option(const char* flag, double& value, double low, double high, const char* help) {
  flags_->add_option(flag, value, help)->check(between(low, high));
}

void App::option(const char* flag, std::string& path, const char* help) {
  flags_->add_option(flag, path, help)->type_name("FILE");
}

void App::option(const char* flag, bool& value, const char* help) {
  flags_->add_flag(flag, value, help);
}

int App::main(int argc, char** argv, const std::function<void()>& simulate) {
  const Job job;  // outlasts the message of an error, since it may wait for the other ranks
  return run(argc, argv, job, simulate);
}

int App::run(int argc, char** argv, const Job& job, const std::function<void()>& simulate) try {
  CLI11_PARSE(*flags_, argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // keeps its order with the progress on stderr
  device_ = job.share(selector_.empty() ? heddle::Device::best() : heddle::Device::find(selector_));
  std::filesystem::create_directories(folder_);
  fmt::print("Device: {}\n", device_->name());
  if (Job::ranks() > 1) fmt::print("Ranks: {}\n", Job::ranks());
  simulate();
  for (const std::string& path : outputs_) fmt::print("Wrote {}\n", path);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}: {}\n", name_, error.what());
  return 1;
}

std::string App::output(const std::string& file) {
  std::string path = std::filesystem::path(folder_) / file;
  if (std::ranges::count(outputs_, path) == 0) outputs_.push_back(path);
  return path;
}

void App::show_kernels(heddle::Program& program) {
  program.set_name(name_);
  const std::string source = program.source(),
                    path = output(
                        name_ + (device().info().dialect == heddle::Dialect::cuda ? ".cu" : ".cl"));
  if (dump_) fmt::print("{}", source);
  if (Job::is_first_rank() && !(std::ofstream(path) << source << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

void App::draw([[maybe_unused]] const heddle::Field<float, 2>& field, const char* label,
               [[maybe_unused]] const heddle::Picture& picture) {
#ifdef HEDDLE_HAS_PNG
  heddle::save_png(output(name_ + ".png"), {label, field}, picture);
#else
  fmt::print("No picture of the {}: Heddle was built without libpng\n", label);
#endif
}

}  // namespace example
