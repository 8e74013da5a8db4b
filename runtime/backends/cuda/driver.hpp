// The part of CUDA's driver API that Heddle uses, declared here so that a build needs no toolkit.
// Where there is one, a test compares these declarations with its cuda.h.
#pragma once

#include <array>
#include <cstddef>
#include <string>

// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUmod_st;
struct CUstream_st;
// NOLINTEND(readability-identifier-naming)

namespace heddle::detail::cu {

using Address = unsigned long long;
using Stream = CUstream_st*;
using Event = CUevent_st*;

// clang-format off
/// Our name, the value, and the name in cuda.h.
#define HEDDLE_CUDA_CONSTANTS(X) \
  X(success, 0, CUDA_SUCCESS) \
  X(invalid_value, 1, CUDA_ERROR_INVALID_VALUE) \
  X(stub_library, 34, CUDA_ERROR_STUB_LIBRARY) \
  X(no_device, 100, CUDA_ERROR_NO_DEVICE) \
  X(max_block_threads, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK) \
  X(max_block_x, 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X) \
  X(max_block_y, 3, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y) \
  X(max_block_z, 4, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z) \
  X(max_pitch, 11, CU_DEVICE_ATTRIBUTE_MAX_PITCH) \
  X(multiprocessors, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) \
  X(is_integrated, 18, CU_DEVICE_ATTRIBUTE_INTEGRATED) \
  X(compute_mode, 20, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) \
  X(prohibited, 2, CU_COMPUTEMODE_PROHIBITED) \
  X(cache_bytes, 38, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) \
  X(unit_threads, 39, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) \
  X(unit_shared_bytes, 81, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) \
  X(unit_registers, 82, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR) \
  X(major_version, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) \
  X(minor_version, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) \
  X(max_block_shared_bytes, 97, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) \
  X(has_memory_pools, 115, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) \
  X(function_local_bytes, 3, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) \
  X(function_registers, 4, CU_FUNC_ATTRIBUTE_NUM_REGS) \
  X(max_dynamic_shared_bytes, 8, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) \
  X(pointer_device, 9, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) \
  X(pointer_memory_type, 2, CU_POINTER_ATTRIBUTE_MEMORY_TYPE) \
  X(pointer_range_start, 11, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) \
  X(pointer_range_size, 12, CU_POINTER_ATTRIBUTE_RANGE_SIZE) \
  X(host_memory, 1, CU_MEMORYTYPE_HOST) \
  X(device_memory, 2, CU_MEMORYTYPE_DEVICE) \
  X(non_blocking, 1, CU_STREAM_NON_BLOCKING) \
  X(without_timing, 2, CU_EVENT_DISABLE_TIMING) \
  X(at_least, 0, CU_STREAM_WAIT_VALUE_GEQ) \
  X(after_earlier_writes, 0, CU_STREAM_WRITE_VALUE_DEFAULT) \
  X(with_peer_access, 1, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) \
  X(portable, 1, CU_MEMHOSTALLOC_PORTABLE)

/// Our name, the symbol, and the parameters. Each returns a status.
#define HEDDLE_CUDA_FUNCTIONS(X) \
  X(init, cuInit, unsigned) \
  X(version, cuDriverGetVersion, int*) \
  X(error_name, cuGetErrorName, int, const char**) \
  X(error_text, cuGetErrorString, int, const char**) \
  X(device_count, cuDeviceGetCount, int*) \
  X(device, cuDeviceGet, int*, int) \
  X(device_name, cuDeviceGetName, char*, int, int) \
  X(device_address, cuDeviceGetPCIBusId, char*, int, int) \
  X(device_bytes, cuDeviceTotalMem_v2, std::size_t*, int) \
  X(device_attribute, cuDeviceGetAttribute, int*, int, int) \
  X(retain_context, cuDevicePrimaryCtxRetain, CUctx_st**, int) \
  X(current_context, cuCtxGetCurrent, CUctx_st**) \
  X(context_device, cuCtxGetDevice, int*) \
  X(finish_context, cuCtxSynchronize, void) \
  X(set_context, cuCtxSetCurrent, CUctx_st*) \
  X(push_context, cuCtxPushCurrent_v2, CUctx_st*) \
  X(pop_context, cuCtxPopCurrent_v2, CUctx_st**) \
  X(create_stream, cuStreamCreateWithPriority, Stream*, unsigned, int) \
  X(destroy_stream, cuStreamDestroy_v2, Stream) \
  X(stream_context, cuStreamGetCtx, Stream, CUctx_st**) \
  X(finish, cuStreamSynchronize, Stream) \
  X(await, cuStreamWaitEvent, Stream, Event, unsigned) \
  X(write_word, cuStreamWriteValue32_v2, Stream, Address, unsigned, unsigned) \
  X(await_word, cuStreamWaitValue32_v2, Stream, Address, unsigned, unsigned) \
  X(create_event, cuEventCreate, Event*, unsigned) \
  X(destroy_event, cuEventDestroy_v2, Event) \
  X(record, cuEventRecord, Event, Stream) \
  X(query_event, cuEventQuery, Event) \
  X(wait_for_event, cuEventSynchronize, Event) \
  X(allocate, cuMemAlloc_v2, Address*, std::size_t) \
  X(free, cuMemFree_v2, Address) \
  X(allocate_in_order, cuMemAllocAsync, Address*, std::size_t, Stream) \
  X(free_in_order, cuMemFreeAsync, Address, Stream) \
  X(allocate_host, cuMemHostAlloc, void**, std::size_t, unsigned) \
  X(free_host, cuMemFreeHost, void*) \
  X(share_memory, cuIpcGetMemHandle, IpcHandle*, Address) \
  X(open_memory, cuIpcOpenMemHandle_v2, Address*, IpcHandle, unsigned) \
  X(close_memory, cuIpcCloseMemHandle, Address) \
  X(pointer_attribute, cuPointerGetAttribute, void*, int, Address) \
  X(fill_8, cuMemsetD8Async, Address, unsigned char, std::size_t, Stream) \
  X(fill_16, cuMemsetD16Async, Address, unsigned short, std::size_t, Stream) \
  X(fill_32, cuMemsetD32Async, Address, unsigned, std::size_t, Stream) \
  X(upload, cuMemcpyHtoDAsync_v2, Address, const void*, std::size_t, Stream) \
  X(download, cuMemcpyDtoHAsync_v2, void*, Address, std::size_t, Stream) \
  X(copy, cuMemcpyDtoDAsync_v2, Address, Address, std::size_t, Stream) \
  X(copy_rows, cuMemcpy2DAsync_v2, const RowCopy*, Stream) \
  X(load_module, cuModuleLoadData, CUmod_st**, const void*) \
  X(unload_module, cuModuleUnload, CUmod_st*) \
  X(find_function, cuModuleGetFunction, CUfunc_st**, CUmod_st*, const char*) \
  X(function_attribute, cuFuncGetAttribute, int*, int, CUfunc_st*) \
  X(set_function_attribute, cuFuncSetAttribute, CUfunc_st*, int, int) \
  X(launch, cuLaunchKernel, CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, unsigned, Stream, void**, void**) \
  X(create_graph, cuGraphCreate, CUgraph_st**, unsigned) \
  X(destroy_graph, cuGraphDestroy, CUgraph_st*) \
  X(add_kernel_node, cuGraphAddKernelNode_v2, CUgraphNode_st**, CUgraph_st*, \
    CUgraphNode_st* const*, std::size_t, const KernelNode*) \
  X(instantiate, cuGraphInstantiateWithFlags, CUgraphExec_st**, CUgraph_st*, unsigned long long) \
  X(set_kernel_node, cuGraphExecKernelNodeSetParams_v2, CUgraphExec_st*, CUgraphNode_st*, \
    const KernelNode*) \
  X(launch_graph, cuGraphLaunch, CUgraphExec_st*, Stream) \
  X(destroy_instance, cuGraphExecDestroy, CUgraphExec_st*)
// clang-format on

#define HEDDLE_CONSTANT(name, value, original) inline constexpr int name = value;
HEDDLE_CUDA_CONSTANTS(HEDDLE_CONSTANT)
#undef HEDDLE_CONSTANT

/// CUDA_MEMCPY2D.
struct RowCopy {
  struct End {
    std::size_t x = 0;
    std::size_t y = 0;
    int memory = device_memory;
    const void* host = nullptr;
    Address device = 0;
    void* array = nullptr;
    std::size_t pitch = 0;
  };
  End from;
  End to;
  std::size_t length = 0;
  std::size_t rows = 0;
};

/// CUDA_KERNEL_NODE_PARAMS_v2.
struct KernelNode {
  CUfunc_st* function = nullptr;
  unsigned groups[3] = {};
  unsigned group[3] = {};
  unsigned local_bytes = 0;
  void** arguments = nullptr;
  void** extra = nullptr;
  void* library_kernel = nullptr;
  CUctx_st* context = nullptr;
};

/// CUipcMemHandle.
struct IpcHandle {
  std::array<char, 64> bytes{};
};

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define HEDDLE_POINTER(name, symbol, ...) int (*name)(__VA_ARGS__) = nullptr;
  HEDDLE_CUDA_FUNCTIONS(HEDDLE_POINTER)
#undef HEDDLE_POINTER

  /// The first version of cuEventElapsedTime, which every driver has.
  int (*milliseconds)(float*, Event, Event) = nullptr;
  /// cuCtxRecordEvent and cuCtxWaitEvent, which are null before CUDA 12.5.
  int (*record_context)(CUctx_st*, Event) = nullptr;
  int (*context_await)(CUctx_st*, Event) = nullptr;

  int major = 0;
  std::string release;  // such as "13.0"
  /// Why it cannot be used, and what to do. Empty if it can.
  std::string problem;
  /// There is no driver, or it sees no device, so nobody will miss it.
  bool is_absent = false;
};

/// Loaded and started by the first call.
const Driver& driver();
/// Throws unless the status is success. `action` is such as "launching a kernel".
void check(int status, const char* action);

}  // namespace heddle::detail::cu
