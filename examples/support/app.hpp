// What every example has: its command line, its device and its output folder.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <heddle/heddle.hpp>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace example {

#ifdef HEDDLE_HAS_HDF5
inline constexpr bool has_checkpoints = true;
#else
inline constexpr bool has_checkpoints = false;
#endif

class Job;

class App {
 public:
  // Adds --help, --device, --output and --dump.
  App(std::string name, const std::string& description);
  ~App();

  // A variable's value at this point is the option's default.
  void option(const char* flag, int& value, int low, int high, const char* help);
  void option(const char* flag, double& value, double low, double high, const char* help);
  void option(const char* flag, std::string& path, const char* help);
  void option(const char* flag, bool& value, const char* help);
  void steps_option(int& steps, const char* help) { option("--steps", steps, 1, 1 << 30, help); }

  // Reads the command line and calls `simulate`. Returns the exit status, and prints any error.
  int main(int argc, char** argv, const std::function<void()>& simulate);

  // These are for `simulate`.
  const heddle::Device& device() const { return *device_; }
  // The path of a file in the output folder. It is listed when the run ends.
  std::string output(const std::string& file);
  // Writes the kernels to NAME.cl or NAME.cu, and with --dump prints them.
  void show_kernels(heddle::Program& program);
  // Writes NAME.png, if Heddle has libpng.
  void draw(const heddle::Field<float, 2>& field, const char* label, const heddle::Picture& = {});

 private:
  int run(int argc, char** argv, const Job& job, const std::function<void()>& simulate);

  std::string name_, selector_, folder_ = "output";
  bool dump_ = false;
  std::unique_ptr<CLI::App> flags_;
  std::optional<heddle::Device> device_;
  std::vector<std::string> outputs_;
};

}  // namespace example
