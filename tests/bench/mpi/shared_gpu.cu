// What it costs two processes to share one GPU, without Heddle or MPI. Each packs 2 MiB, signals
// to the other through CUDA's IPC, waits for its signal on the device, and unpacks.
//
//   nvcc -O2 shared_gpu.cu -lcuda -o shared_gpu && ./shared_gpu
#include <cuda.h>
#include <cuda_runtime.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int face_bytes = 2 << 20, rounds = 500;

void check(int status) {
  if (status == 0) return;
  std::fprintf(stderr, "a call failed with %d\n", status);
  std::exit(1);
}

__global__ void copy_words(float4* to, const float4* from) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

template <class T>
T traded(int socket, T value) {
  check(write(socket, &value, sizeof value) != sizeof value);
  check(recv(socket, &value, sizeof value, MSG_WAITALL) != sizeof value);
  return value;
}

}  // namespace

int main() {
  int sockets[2];
  check(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
  const bool is_child = fork() == 0;
  const int socket = sockets[is_child];
  close(sockets[!is_child]);

  // Two boxes that take turns, and then the counter.
  char *own = nullptr, *other = nullptr, *field = nullptr;
  check(cudaMalloc(&own, 3 * face_bytes));
  check(cudaMalloc(&field, 2 * face_bytes));
  check(cudaMemset(own, 0, 3 * face_bytes));
  check(cudaDeviceSynchronize());
  cudaIpcMemHandle_t handle;
  check(cudaIpcGetMemHandle(&handle, own));
  check(cudaIpcOpenMemHandle(reinterpret_cast<void**>(&other), traded(socket, handle),
                             cudaIpcMemLazyEnablePeerAccess));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  unsigned count = 0;
  const auto copy = [&](char* to, const char* from) {
    copy_words<<<face_bytes / sizeof(float4) / 256, 256, 0, stream>>>(
        reinterpret_cast<float4*>(to), reinterpret_cast<const float4*>(from));
    check(cudaGetLastError());
  };
  const auto signal = [&] {
    const auto counter = [](char* box) { return CUdeviceptr(box + 2 * face_bytes); };
    check(cuStreamWriteValue32(stream, counter(other), ++count, 0));
    check(cuStreamWaitValue32(stream, counter(own), traded(socket, count), 0));
  };
  const auto time = [&](const char* name, bool copies, bool signals) {
    std::chrono::duration<double, std::micro> taken{};
    for (int pass = 0; pass < 2; ++pass) {  // the first warms up
      traded(socket, pass);
      const auto start = std::chrono::steady_clock::now();
      for (int k = 0; k < rounds; ++k) {
        if (copies) copy(own + k % 2 * face_bytes, field);
        if (signals) signal();
        if (copies) copy(field + face_bytes, other + k % 2 * face_bytes);
      }
      check(cudaStreamSynchronize(stream));
      taken = std::chrono::steady_clock::now() - start;
    }
    if (!is_child) std::printf("%-40s %6.1f us\n", name, taken.count() / rounds);
  };
  time("the two kernels, in one process", !is_child, false);
  time("the signals, without kernels", false, true);
  time("both, with the processes taking turns", true, true);
  traded(socket, count);
  if (!is_child) wait(nullptr);
}
