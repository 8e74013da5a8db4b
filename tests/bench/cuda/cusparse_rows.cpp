#include "cuda/cusparse_rows.hpp"

#include <cusparse.h>

#include <algorithm>
#include <heddle/cuda.hpp>
#include <heddle/heddle.hpp>
#include <random>

#include "data.hpp"
#include "timing.hpp"

namespace bench {
namespace {

namespace hd = heddle;
using hd::cuda::pointer_of;

constexpr Batches batches{7, 24};

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

/// cuSPARSE in the device's stream.
class Session {
 public:
  explicit Session(const hd::Device& on) : device(on) {
    check(cusparseCreate(&handle));
    check(cusparseSetStream(handle, hd::cuda::stream_of(device)));
  }
  ~Session() { cusparseDestroy(handle); }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  hd::Array<std::uint8_t> scratch(std::size_t bytes) const { return {device, bytes + 256}; }

  Contender repeating(std::function<void()> enqueue) const {
    return [this, enqueue = std::move(enqueue)](int repeats) {
      for (int i = 0; i < repeats; ++i) enqueue();
      device.wait();
    };
  }
  Contender running(const hd::Program& program) const {
    return [this, &program](int steps) {
      program.run(steps);
      device.wait();
    };
  }

  hd::Device device;
  cusparseHandle_t handle = nullptr;
};

/// Where a square matrix has entries.
struct Pattern {
  int rows() const { return static_cast<int>(starts.size()) - 1; }
  void end_row() {
    std::sort(columns.begin() + starts.back(), columns.end());
    columns.erase(std::unique(columns.begin() + starts.back(), columns.end()), columns.end());
    starts.push_back(static_cast<int>(columns.size()));
  }

  std::vector<int> starts{0}, columns;
};

/// Seven points on n x n x n cells. The long rows also have every eighth column.
Pattern stencil_pattern(int n, int long_rows) {
  const int cells = n * n * n;
  Pattern pattern;
  for (int i = 0; i < cells; ++i) {
    pattern.columns.push_back(i);
    for (const int stride : {1, n, n * n}) {
      if (i / stride % n > 0) pattern.columns.push_back(i - stride);
      if (i / stride % n < n - 1) pattern.columns.push_back(i + stride);
    }
    if (long_rows > 0 && i % (cells / long_rows) == 0) {
      for (int column = 0; column < cells; column += 8) pattern.columns.push_back(column);
    }
    pattern.end_row();
  }
  return pattern;
}

/// Like a mesh of tetrahedra with a good numbering: each node has up to 28 of the 125 around it.
Pattern mesh_pattern(int n) {
  const int cells = n * n * n;
  std::minstd_rand engine(1);
  const auto below = [&](int end) { return static_cast<int>(engine() % end); };
  Pattern pattern;
  for (int i = 0; i < cells; ++i) {
    for (int left = 4 + below(25); left > 0; --left) {
      int column = i;
      for (const int stride : {1, n, n * n}) column += stride * (below(5) - 2);
      pattern.columns.push_back(std::clamp(column, 0, cells - 1));
    }
    pattern.end_row();
  }
  return pattern;
}

/// `y = A * x` by one of cuSPARSE's algorithms, after its preprocessing.
template <class T>
class PeerProduct {
 public:
  PeerProduct(const Session& session, const Pattern& pattern, const std::vector<T>& values,
              const hd::Array<T>& x, cusparseSpMVAlg_t algorithm)
      : y(session.device, pattern.rows()),
        handle_(session.handle),
        algorithm_(algorithm),
        starts_(session.device, pattern.starts),
        columns_(session.device, pattern.columns),
        values_(session.device, values) {
    const int n = pattern.rows();
    check(cusparseCreateCsr(&matrix_, n, n, columns_.size(), pointer_of(starts_),
                            pointer_of(columns_), pointer_of(values_), CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type));
    check(cusparseCreateDnVec(&from_, n, pointer_of(x), type));
    check(cusparseCreateDnVec(&to_, n, pointer_of(y), type));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    buffer_ = pointer_of(scratch_.emplace(session.scratch(bytes)));
    session.device.wait();
    call(cusparseSpMV_preprocess, buffer_);
  }
  ~PeerProduct() {
    cusparseDestroyDnVec(from_);
    cusparseDestroyDnVec(to_);
    cusparseDestroySpMat(matrix_);
  }
  PeerProduct(const PeerProduct&) = delete;
  PeerProduct& operator=(const PeerProduct&) = delete;

  void operator()() const { call(cusparseSpMV, buffer_); }

  hd::Array<T> y;

 private:
  static constexpr cudaDataType type = sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;

  void call(auto function, auto last) const {
    const T one = 1, zero = 0;
    check(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_, from_, &zero, to_,
                   type, algorithm_, last));
  }

  cusparseHandle_t handle_;
  cusparseSpMVAlg_t algorithm_;
  hd::Array<int> starts_, columns_;
  hd::Array<T> values_;
  std::optional<hd::Array<std::uint8_t>> scratch_;
  void* buffer_ = nullptr;
  cusparseSpMatDescr_t matrix_ = nullptr;
  cusparseDnVecDescr_t from_ = nullptr, to_ = nullptr;
};

/// The baseline is the faster of cuSPARSE's two algorithms for CSR.
template <class T>
Row sparse_product(const char* name, const Session& session, const Pattern& pattern) {
  const auto noise_of = [](std::size_t count, std::uint32_t seed) {
    const std::vector<float> values = noise(count, seed);
    return std::vector<T>(values.begin(), values.end());
  };
  const int n = pattern.rows();
  const std::vector<T> values = noise_of(pattern.columns.size(), 1);
  const hd::SparseMatrix<T> a(session.device, n, n, pattern.starts, pattern.columns, values);
  hd::Array<T> x(session.device, noise_of(n, 2)), y(session.device, n);
  const PeerProduct<T> first(session, pattern, values, x, CUSPARSE_SPMV_CSR_ALG1),
      second(session, pattern, values, x, CUSPARSE_SPMV_CSR_ALG2);
  const hd::Program step([&] { y = a * x; });
  const auto seconds = race({session.running(step), session.repeating(std::cref(first)),
                             session.repeating(std::cref(second))},
                            batches);
  for (const PeerProduct<T>* peer : {&first, &second}) {
    check_close("the product's relative difference from cuSPARSE's",
                hd::max(hd::abs(y - peer->y) / (1 + y)).get(), 0, sizeof(T) == 4 ? 1e-4 : 1e-12);
  }
  const double gigabytes =
      1e-9 * static_cast<double>((sizeof(T) + 4) * values.size() + (2 * sizeof(T) + 4) * n);
  return {name,
          "GB/s",
          gigabytes / seconds[0],
          gigabytes / std::min(seconds[1], seconds[2]),
          at_least(0.9),
          gigabytes / seconds[0]};
}

/// Systems along an axis of a cube, which are the same whichever axis that is. They are near the
/// identity, so that cuSPARSE, which works in place, can go on from its last result.
struct Lines {
  static constexpr int n = 256, count = n * n;

  Lines(const hd::Device& device, int along) : axis(along), x(device, {n, n, n}) {
    const auto random = [&](int seed) { return hd::random_uniform(seed, line() * n + place()); };
    lower = hd::select(place() > 0, -0.1 - 0.1 * random(1), 0);
    diagonal = 1 + 0.01 * random(2);
    upper = hd::select(place() < n - 1, 0.1 + 0.1 * random(3), 0);
    x = random(4);
  }

  hd::Index place() const { return x.index(axis); }
  hd::Index line() const { return x.index(axis == 0 ? 1 : 0) + n * x.index(axis == 2 ? 1 : 2); }

  /// With the place along the line fastest.
  std::vector<float> by_lines(const hd::Field<float, 3>& field) const {
    hd::Field<float, 3> result(x.device(), {n, n, n});
    hd::for_each({n, n, n}, [&](hd::Index at, hd::Index a, hd::Index b) {
      result.at(at, a, b) = axis == 0   ? field.at(at, a, b)
                            : axis == 1 ? field.at(a, at, b)
                                        : field.at(a, b, at);
    });
    return result.read();
  }

  int axis;
  hd::Field<float, 3> x, lower = x.clone(), diagonal = x.clone(), upper = x.clone();
};

/// cuSPARSE has no layout for lines along y, so it gets those along z at no charge.
Row tridiagonal(const char* name, const Session& session, int axis) {
  constexpr int n = Lines::n, count = Lines::count, thomas = 0;
  const Lines own(session.device, axis), peer(session.device, axis == 0 ? 0 : 2);
  hd::Field<float, 3> solution(session.device, {n, n, n});
  const hd::Program step(
      [&] { hd::solve_tridiagonal(solution, own.lower, own.diagonal, own.upper, own.x, axis); });

  float *lower = pointer_of(peer.lower), *diagonal = pointer_of(peer.diagonal),
        *upper = pointer_of(peer.upper), *x = pointer_of(peer.x);
  cusparseHandle_t handle = session.handle;
  std::size_t bytes = 0;
  check(axis == 0 ? cusparseSgtsv2StridedBatch_bufferSizeExt(handle, n, lower, diagonal, upper, x,
                                                             count, n, &bytes)
                  : cusparseSgtsvInterleavedBatch_bufferSizeExt(handle, thomas, n, lower, diagonal,
                                                                upper, x, count, &bytes));
  const hd::Array<std::uint8_t> scratch = session.scratch(bytes);
  void* buffer = pointer_of(scratch);
  const Contender by_peer = session.repeating([&] {
    check(axis == 0
              ? cusparseSgtsv2StridedBatch(handle, n, lower, diagonal, upper, x, count, n, buffer)
              : cusparseSgtsvInterleavedBatch(handle, thomas, n, lower, diagonal, upper, x, count,
                                              buffer));
  });
  session.running(step)(1);
  by_peer(1);
  check_close("the solution", own.by_lines(solution), peer.by_lines(peer.x), 1e-5);

  const auto seconds = race({session.running(step), by_peer}, batches);
  const double gigacells = 1e-9 * n * count;
  return {name,
          "Gcell/s",
          gigacells / seconds[0],
          gigacells / seconds[1],
          at_least(0.9),
          20 * gigacells / seconds[0]};
}

}  // namespace

void add_cusparse_rows(Report& report, const heddle::Device& device) {
  const Session session(device);
  const Pattern stencil = stencil_pattern(192, 0), mesh = mesh_pattern(160);
  report.add(sparse_product<float>("sparse_stencil", session, stencil));
  report.add(sparse_product<double>("  in double", session, stencil));
  report.add(sparse_product<float>("sparse_mesh", session, mesh));
  report.add(sparse_product<double>("  in double", session, mesh));
  report.add(sparse_product<float>("sparse_long_rows", session, stencil_pattern(192, 8)));
  report.add(tridiagonal("tridiagonal_x", session, 0));
  report.add(tridiagonal("tridiagonal_y", session, 1));
  report.add(tridiagonal("tridiagonal_z", session, 2));
}

}  // namespace bench
