// Exported Programs, built and run with nothing of Heddle.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <heddle/export.hpp>
#include <heddle/heddle.hpp>
#include <map>

#include "runtime/export/files.hpp"
#include "support/cuda.hpp"
#include "support/errors.hpp"
#include "support/surroundings.hpp"

namespace heddle::test {
namespace {

using ::testing::HasSubstr;

// From a given count, runs 3 and then 4 steps on the files "rate", "u" and "v", and writes them
// back. What fails goes into the file "failures".
constexpr std::string_view user_program = R"(
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "heat.h"

#define CHECK(call) if (call) return fprintf(stderr, "failed: %s\n", #call), 1
static const char* const names[] = {"rate", "u", "v"};
static const size_t sizes[] = {heat_rate_bytes, heat_u_bytes, heat_v_bytes};
static heat_u_type cells[3][heat_u_bytes / sizeof(heat_u_type)];

int main(int count, char** words) {
  heat_program* heat;
  CHECK(count != 3);
  for (int k = 0; k < 3; ++k) CHECK(!fread(cells[k], 1, sizes[k], fopen(names[k], "rb")));
#ifdef CL_SUCCESS
  cl_platform_id platforms[16];
  cl_device_id device = NULL;
  cl_uint found = 0;
  CHECK(clGetPlatformIDs(16, platforms, &found));
  while (found-- > 0) {
    char name[256];
    clGetPlatformInfo(platforms[found], CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (strstr(name, words[1])) clGetDeviceIDs(platforms[found], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  }
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem on[3];
  for (int k = 0; k < 3; ++k) on[k] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizes[k], cells[k], NULL);
  CHECK(heat_create(&heat, queue, "absent") != CL_INVALID_VALUE);
  CHECK(heat_create(&heat, queue, "."));
  CHECK(heat_run(heat, 1, on[1], on[0], on[2]) != CL_INVALID_BUFFER_SIZE);
#define FETCH(k) clEnqueueReadBuffer(queue, on[k], CL_TRUE, 0, sizes[k], cells[k], 0, NULL, NULL)
#else
  void* on[3];
  for (int k = 0; k < 3; ++k) {
    CHECK(cudaMalloc(&on[k], sizes[k]));
    CHECK(cudaMemcpy(on[k], cells[k], sizes[k], cudaMemcpyHostToDevice));
  }
  CHECK(heat_create(&heat, NULL));
  CHECK(heat_run(heat, 1, on[1], on[0], on[2]) != cudaErrorInvalidValue);
#define FETCH(k) cudaMemcpy(cells[k], on[k], sizes[k], cudaMemcpyDeviceToHost)
#endif
  CHECK(!heat_run(heat, 1, on[0], on[1], on[1]));
  CHECK(!heat_set_steps_run(heat, -1));
  CHECK(heat_set_steps_run(heat, atoi(words[2])));
  FILE* failures = fopen("failures", "w");
#define TELL(call) { const int status = call; CHECK(status && status != heat_failed); \
                     if (status) fprintf(failures, "%s\n", heat_message(heat)); }
  TELL(heat_run(heat, 3, on[0], on[1], on[2]));
  CHECK(getenv("TOO_MANY") && heat_queue(heat, 5, on[0], on[1], on[2]) != heat_failed);
  if (getenv("TOO_MANY")) fprintf(failures, "%s\n", heat_message(heat));
  CHECK(heat_queue(heat, 4, on[0], on[1], on[2]));
  TELL(heat_wait(heat));
  CHECK(heat_wait(heat));
  CHECK(heat_steps_run(heat) != atoi(words[2]) + 7);
  for (int k = 0; k < 3; ++k) {
    CHECK(FETCH(k));
    CHECK(!fwrite(cells[k], sizes[k], 1, fopen(names[k], "wb")));
  }
  heat_destroy(heat);
  return 0;
}
)";

class Export : public ::testing::Test {
 protected:
  Export() {
    rate.set_name("rate");
    u.set_name("u");
    v.set_name("v");
    u = cast<float>((7 * u.index(0) + 13 * u.index(1)) % 17) / 3;
    v = 1 - u * u;
  }

  std::string path(const std::string& name) const { return folder.path() + "/" + name; }
  std::string contents(const std::string& name) const {
    return detail::read_export(path(name)).value_or("absent");
  }
  bool succeeds(const std::string& command) const {
    return std::system(fmt::format("cd '{}' && {}", folder.path(), command).c_str()) == 0;
  }

  void build(Dialect dialect) const {
    detail::write_export(path("main.c"), user_program);
    ASSERT_TRUE(succeeds(dialect == Dialect::cuda
                             ? "nvcc -Werror all-warnings main.c heat_launcher.cu -o solver"
                             : "cc -std=c99 -Wall -Wextra -pedantic -Werror main.c heat_launcher.c "
                               "-lOpenCL -o solver"));
  }

  void expect_the_librarys_values(Program&& program) {
    SKIP_ON_OCLGRIND();
    if (on_cuda() && !succeeds("command -v nvcc >/dev/null")) GTEST_SKIP() << "there is no nvcc";
    program.set_name("heat");
    export_program(program, folder.path(), device().info().dialect);
    const auto before = files();
    for (const auto& [name, bytes] : before) detail::write_export(path(name), bytes);
    build(device().info().dialect);
    ASSERT_TRUE(
        succeeds(fmt::format("./solver '{}' {}", device().info().platform, program.steps_run())));
    std::string failures;
    for (const int steps : {3, 4}) {
      try {
        program.run(steps);
        device().wait();
      } catch (const Error& error) {
        failures += error.what() + std::string("\n");
      }
    }
    EXPECT_EQ(contents("failures"), failures);
    EXPECT_NE(files(), before);
    for (const auto& [name, bytes] : files()) EXPECT_TRUE(contents(name) == bytes) << name;
  }

  std::map<std::string, std::string> files() const {
    const auto bytes = [](const std::vector<float>& values) {
      return std::string(reinterpret_cast<const char*>(values.data()),
                         sizeof(float) * values.size());
    };
    return {{"rate", bytes({rate.get()})}, {"u", bytes(u.read())}, {"v", bytes(v.read())}};
  }

  TemporaryFolder folder;
  Scalar<float> rate{device(), 0.1F};
  // The library leaves gaps between these rows.
  Field<float, 2> v{device(), {93, 67}, Boundary::periodic()};
  Field<float, 2> u{device(), {93, 67}, Boundary::mirror()};
};

TEST_F(Export, AHeatSolverGivesTheLibrarysValues) {
  SKIP_ON_OCLGRIND();
  expect_the_librarys_values(Program([&] { u += rate * laplacian(u) + 0.01 * v; }));
  EXPECT_THAT(contents("heat.h"), HasSubstr("#define heat_u_stride_y 93\n"));
  EXPECT_THAT(contents("heat.h"), HasSubstr("#define heat_u_bytes 24924\n"));
  EXPECT_THAT(contents("heat.h"), HasSubstr("it does not wait"));
}

TEST_F(Export, SoDoSwapsCallsReductionsAndTheStep) {
  const Program inner([&] { v = 0.5 * v(1, 0) + cast<float>(step_index()); });
  Program step([&] {
    inner.run(3);
    Field<float, 2> kept(device(), {93, 67});
    kept += u - v;
    swap(u, v);
    rate = max(abs(kept)) / (9 + cast<float>(step_index()));
    for_each(67, [&](Index y) { u.at(y, y) = rate; });
    inner.run();
  });
  step.run(2);
  expect_the_librarys_values(std::move(step));
}

TEST_F(Export, GivesAStatusAndTheLibrarysMessageForAFailedCheck) {
  SKIP_ON_OCLGRIND();
  if (on_cuda() && !succeeds("command -v nvcc >/dev/null")) GTEST_SKIP() << "there is no nvcc";
  expect_the_librarys_values(Program([&] {
    v += rate;
    for_each(1, [&](Index i) { u.at(91 + step_index(), i) = v.at(0, 0); });
  }));
  EXPECT_THAT(contents("failures"), HasSubstr("written out of range, at index (93, 0)"));
  EXPECT_THAT(contents("failures"), HasSubstr("written out of range, at index (94, 0)"));
}

TEST_F(Export, RefusesACallThatWouldOverwriteItsOwnSamples) {
  SKIP_ON_OCLGRIND();
  if (on_cuda() && !succeeds("command -v nvcc >/dev/null")) GTEST_SKIP() << "there is no nvcc";
  const Program inner([&] {
    u += rate;
    probe(v.view({0, 0}, {2, 9}), u, {{1, 2}, {3, 4}});
  });
  Program program([&] { inner.run(2); });
  program.set_name("heat");
  export_program(program, folder.path(), device().info().dialect);
  for (const auto& [name, bytes] : files()) detail::write_export(path(name), bytes);
  build(device().info().dialect);
  ASSERT_TRUE(succeeds(fmt::format("TOO_MANY=1 ./solver '{}' 0", device().info().platform)));
  for (const char* part : {"would overwrite", "launcher_test.cpp:", "at most 4 steps"})
    EXPECT_THAT(contents("failures"), HasSubstr(part));
  program.run(3);
  static_cast<void>(v.read());
  program.run(4);
  for (const auto& [name, bytes] : files()) EXPECT_TRUE(contents(name) == bytes) << name;
}

TEST_F(Export, LetsARingTurnThatTheDeviceReads) {
  Array<float> ring(device(), 4);
  const Program inner([&] { probe(ring, rate); });
  const auto header = [&](int before, int after) {
    Program program([&] {
      inner.run(before);
      rate = sum(ring);
      inner.run(after);
    });
    program.set_name("p");
    export_program(program, folder.path());
    return contents("p.h");
  };
  EXPECT_THAT(header(3, 1), ::testing::Not(HasSubstr("probe")));
  EXPECT_THAT(header(3, 2), HasSubstr("series holds 1 steps"));
  EXPECT_TRUE(throws_with([&] { header(5, 1); }, "within one step", "launcher_test.cpp:"));
}

TEST_F(Export, RefusesACpusKernelsOnNvidiasOpenCl) {
  // It stands in for the driver. The kernels' files are absent, which is the next thing to fail.
  detail::write_export(path("main.c"), R"(
#include <stdlib.h>
#include <string.h>
#include "p.h"
static cl_uint vendor;
cl_int clRetainCommandQueue(cl_command_queue q) { return 0; }
cl_int clReleaseCommandQueue(cl_command_queue q) { return 0; }
cl_int clFinish(cl_command_queue q) { return 0; }
cl_int clGetCommandQueueInfo(cl_command_queue q, cl_uint what, size_t size, void* to, size_t* n) {
  return memset(to, 0, size), 0;
}
cl_int clGetDeviceInfo(cl_device_id d, cl_uint what, size_t size, void* to, size_t* n) {
  return what == CL_DEVICE_VENDOR_ID ? (*(cl_uint*)to = vendor, 0) : CL_INVALID_VALUE;
}
int main(int count, char** words) {
  p_program* p;
  vendor = strtol(words[1], NULL, 16);
  return p_create(&p, NULL, "absent") != CL_INVALID_DEVICE;
}
)");
  for (const DeviceKind kind : {DeviceKind::gpu, DeviceKind::cpu}) {
    Array<float> a(Device::offline(kind), 100);
    Program program([&] { a += 1; });
    program.set_name("p");
    export_program(program, folder.path());
    ASSERT_TRUE(succeeds("cc main.c p_launcher.c -lOpenCL -o solver"));
    EXPECT_FALSE(succeeds("./solver 1002"));
    EXPECT_EQ(succeeds("./solver 10de 2>log"), kind == DeviceKind::cpu);
  }
  EXPECT_THAT(contents("log"), HasSubstr("exported for a CPU"));
}

TEST_F(Export, NamesTheTypeOfWhatNoKernelReads) {
  Scalar<float> inflow(device());
  Array<float> u(device(), 4, Boundary::fixed(inflow));
  Array<short> shape(device(), 4);
  inflow.set_name("inflow");
  shape.set_name("shape");
  Program program([&] { u *= cast<float>(shape.index(0)); });
  program.set_name("p");
  export_program(program, folder.path());
  EXPECT_THAT(contents("p.h"), HasSubstr("typedef float p_inflow_type;"));
  EXPECT_THAT(contents("p.h"), HasSubstr("typedef int16_t p_shape_type;"));
}

TEST_F(Export, NamesTypesAndKeepsALayoutThatWasAskedFor) {
  Field<half, 2> rows(device(), {5, 3}, {}, Layout::aligned(16));
  Field<bool, 2> mask(device(), {5, 3}), other(device(), {5, 3});
  Array<Vec<int, 2>> pairs(device(), 3);
  rows.set_name("rows");
  other.set_name("other");
  pairs.set_name("\"pairs\" ?\?/ @ %s");
  Program program([&] {
    mask = rows > 0;
    swap(mask, other);
    for_each(3, [&](Index i) { pairs[i + step_index()] = pairs[i]; });
  });
  program.set_name("p");
  export_program(program, folder.path());
  for (const char* part : {"5 x 3 cells of half. */\ntypedef uint16_t p_rows_type;",
                           "p_rows_stride_y 8\n", "typedef uint8_t p_other_type;",
                           "p_other_bytes 15\n", "8 bytes, int32_t at byte 0, int32_t at byte 4"}) {
    EXPECT_THAT(contents("p.h"), HasSubstr(part));
  }
  EXPECT_THAT(contents("p_launcher.c"), HasSubstr(R"(\"pairs\" \?\?/ \100 %s)"));
  EXPECT_TRUE(succeeds("cc -std=c99 -Wall -Werror -fsyntax-only p_launcher.c"));
}

TEST_F(Export, ToCudaBuildsWithNvcc) {
  SKIP_ON_OCLGRIND();
  if (!succeeds("command -v nvcc >/dev/null")) GTEST_SKIP() << "there is no nvcc";
  const Program inner([&] { v = 0.5 * v(1, 0); });
  Program program([&] {
    inner.run(2);
    u += rate * laplacian(u) + sum(v);
  });
  program.set_name("heat");
  export_program(program, folder.path(), Dialect::cuda);
  build(Dialect::cuda);
}

TEST_F(Export, OrdersArgumentsByNameAndKeepsNamesAsNames) {
  Array<float> odd(device(), 3), unnamed(device(), 3);
  odd.set_name("*/ steps");
  Program program([&] {
    v = u * rate;
    odd = unnamed;
  });
  program.set_name("../a b");
  export_program(program, path("new/place"));
  EXPECT_THAT(contents("new/place/a_b.h"),
              HasSubstr("a_b_run(a_b_program* program, int64_t steps, cl_mem field, cl_mem rate, "
                        "cl_mem steps_2, cl_mem u, cl_mem v)"));
  EXPECT_TRUE(succeeds("cc -fsyntax-only new/place/a_b_launcher.c"));
}

TEST_F(Export, RefusesWhatItCannotDo) {
  Field<float, 2> blocked(device(), {93, 67}, {}, Layout::blocked(32));
  EXPECT_TRUE(throws_with([&] { export_program(Program([&] { blocked = u; }), folder.path()); },
                          "blocked"));
  detail::write_export(path("file"), "");
  EXPECT_TRUE(throws_with([&] { export_program(Program([&] { v = u; }), path("file/below")); },
                          "cannot write", "file/below"));
}

}  // namespace
}  // namespace heddle::test
