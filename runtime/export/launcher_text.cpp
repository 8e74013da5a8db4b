#include "runtime/export/launcher_text.hpp"

namespace heddle::detail {

const LauncherText opencl_launcher{".c",
                                   ".cl",
                                   "#ifndef CL_TARGET_OPENCL_VERSION\n#define "
                                   "CL_TARGET_OPENCL_VERSION 120\n#endif\n#include <CL/cl.h>\n",
                                   "cl_int",
                                   "CL_INVALID_OPERATION",
                                   "cl_mem",
                                   "cl_command_queue queue, const char* folder",
                                   "Builds the kernels, which it reads from `folder`, for an "
                                   "in-order queue. A missing file gives\n"
                                   "   CL_INVALID_VALUE, and a CPU's kernels on an NVIDIA GPU "
                                   "CL_INVALID_DEVICE.\n   A compiler's log goes to stderr.",
                                   R"(#define INVALID CL_INVALID_VALUE

struct @_program {
  cl_command_queue queue;
  cl_program parts[PARTS];
  cl_kernel kernels[LAUNCHES + 1];
  cl_mem owned[SLOTS + 1], slots[SLOTS + 1];
  int64_t steps[PARTS];
  char message[MESSAGE_BYTES];
};

static char* read_text(const char* folder, const char* name) {
  char *path = (char*)malloc(strlen(folder) + strlen(name) + 2), *text = NULL;
  if (!path) return NULL;
  sprintf(path, "%s/%s", folder, name);
  FILE* file = fopen(path, "rb");
  free(path);
  if (!file) return NULL;
  const long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  rewind(file);
  if (size > 0) text = (char*)calloc(size + 1, 1);
  if (text && fread(text, size, 1, file) != 1) {
    free(text);
    text = NULL;
  }
  fclose(file);
  return text;
}

static cl_int build(cl_program* part, cl_context context, cl_device_id device, const char* text) {
  cl_device_fp_config features = 0;
  TRY(clGetDeviceInfo(device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof features, &features, NULL));
  const int rounds = (features & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  cl_int status = CL_SUCCESS;
  *part = clCreateProgramWithSource(context, 1, &text, NULL, &status);
  TRY(status);
  status = clBuildProgram(*part, 1, &device,
                          rounds ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w", NULL, NULL);
  if (status != CL_BUILD_PROGRAM_FAILURE) return status;
  size_t size = 0;
  clGetProgramBuildInfo(*part, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char* log = (char*)calloc(size + 1, 1);
  if (log && !clGetProgramBuildInfo(*part, device, CL_PROGRAM_BUILD_LOG, size, log, NULL)) {
    fputs(log, stderr);
  }
  free(log);
  return status;
}

static cl_int clear(@_program* p, int s) {
  const cl_uint zero = 0;
  for (size_t at = 0, most = (size_t)1 << 30; at < slots[s].room; at += most) {
    const size_t bytes = slots[s].room - at < most ? slots[s].room - at : most;
    TRY(clEnqueueFillBuffer(p->queue, p->slots[s], &zero, sizeof zero, at, bytes, 0, NULL, NULL));
  }
  return CL_SUCCESS;
}

static cl_int start(@_program* p, const char* folder) {
  cl_context context;
  cl_device_id device;
  cl_command_queue_properties properties;
  TRY(clGetCommandQueueInfo(p->queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL));
  TRY(clGetCommandQueueInfo(p->queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL));
  TRY(clGetCommandQueueInfo(p->queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
  if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) return CL_INVALID_QUEUE_PROPERTIES;
  cl_uint vendor = 0;
  TRY(clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL));
  if (IS_FOR_CPU && vendor == 0x10de) {
    fputs("@_create: these kernels were exported for a CPU, and NVIDIA's compiler may get them "
          "wrong: export them with fields on a GPU, or on Device::offline()\n", stderr);
    return CL_INVALID_DEVICE;
  }
  cl_int status = CL_SUCCESS;
  for (int k = 0; k < LAUNCHES; ++k) {
    cl_program* part = &p->parts[launches[k].part];
    if (!*part) {
      char* text = read_text(folder, files[launches[k].part]);
      status = text ? build(part, context, device, text) : INVALID;
      free(text);
      TRY(status);
    }
    p->kernels[k] = clCreateKernel(*part, (const char*)launches[k].kernel, &status);
    TRY(status);
  }
  for (int s = ARGUMENTS; s < SLOTS; ++s) {
    p->slots[s] = p->owned[s] = clCreateBuffer(context, CL_MEM_READ_WRITE, slots[s].room, NULL, &status);
    TRY(status);
    if (s < GRIDS) TRY(clear(p, s));
  }
  return CL_SUCCESS;
}

cl_int @_create(@_program** program, cl_command_queue queue, const char* folder) {
  if (!program || !folder) return INVALID;
  *program = NULL;
  TRY(clRetainCommandQueue(queue));
  @_program* p = (@_program*)calloc(1, sizeof *p);
  if (!p) {
    clReleaseCommandQueue(queue);
    return CL_OUT_OF_HOST_MEMORY;
  }
  p->queue = queue;
  const cl_int status = start(p, folder);
  if (status) @_destroy(p); else *program = p;
  return status;
}

void @_destroy(@_program* p) {
  if (!p) return;
  clFinish(p->queue);
  for (int k = 0; k < LAUNCHES; ++k) if (p->kernels[k]) clReleaseKernel(p->kernels[k]);
  for (int k = 0; k < PARTS; ++k) if (p->parts[k]) clReleaseProgram(p->parts[k]);
  for (int s = 0; s < SLOTS; ++s) if (p->owned[s]) clReleaseMemObject(p->owned[s]);
  clReleaseCommandQueue(p->queue);
  free(p);
}

/* 2^31 items or more go in pieces, whose kernel takes three more arguments. */
static inline cl_int launch(@_program* p, int k) {
  const struct launch* l = &launches[k];
  const uint32_t tag = k + 1;
  size_t room = 0x7fffffff / (l->group[0] * l->group[1] * l->group[2]);
  size_t piece[3], along[3], items[3], pieces = 1;
  for (int axis = 0; axis < 3; ++axis) {
    piece[axis] = l->groups[axis] < room ? l->groups[axis] : room;
    room /= piece[axis];
    pieces *= along[axis] = (l->groups[axis] - 1) / piece[axis] + 1;
  }
  for (int a = 0; a < l->count; ++a) {
    const int s = l->arguments[a];
    TRY(s == STEP  ? clSetKernelArg(p->kernels[k], a, sizeof(int64_t), &p->steps[l->part])
        : s == TAG ? clSetKernelArg(p->kernels[k], a, sizeof tag, &tag)
                   : clSetKernelArg(p->kernels[k], a, sizeof(cl_mem), &p->slots[s]));
  }
  for (size_t n = 0; n < pieces; ++n) {
    size_t rest = n;
    for (int axis = 0; axis < 3; rest /= along[axis++]) {
      const cl_ulong first = rest % along[axis] * piece[axis], left = l->groups[axis] - first;
      items[axis] = (left < piece[axis] ? left : piece[axis]) * l->group[axis];
      if (pieces > 1) TRY(clSetKernelArg(p->kernels[k], l->count + axis, sizeof first, &first));
    }
    TRY(clEnqueueNDRangeKernel(p->queue, p->kernels[k], 3, NULL, items, l->group, 0, NULL, NULL));
  }
  return CL_SUCCESS;
}

static cl_int copy(@_program* p, int from, int to) {
  if (slots[to].bytes == 0) return CL_SUCCESS;
  return clEnqueueCopyBuffer(p->queue, p->slots[from], p->slots[to], 0, 0, slots[to].bytes, 0, NULL, NULL);
}

static cl_int read_record(@_program* p, struct record* found) {
  return clEnqueueReadBuffer(p->queue, p->slots[RECORD], CL_TRUE, 0, sizeof *found, found, 0, NULL, NULL);
}

static cl_int check_argument(const @_program* p, int s) {
  size_t size = 0;
  TRY(clGetMemObjectInfo(p->slots[s], CL_MEM_SIZE, sizeof size, &size, NULL));
  return size < slots[s].room ? CL_INVALID_BUFFER_SIZE : CL_SUCCESS;
}
)"};

const LauncherText cuda_launcher{
    ".cu",
    ".cu",
    "#include <cuda_runtime_api.h>\n",
    "cudaError_t",
    "cudaErrorAssert",
    "void*",
    "cudaStream_t stream",
    "For a stream of the current device. Each field must start at a multiple of 128 bytes.",
    R"(#include <cuda.h> /* for its types: the driver's library need not be linked */

#define INVALID cudaErrorInvalidValue

struct @_program {
  cudaStream_t stream;
  void* get_attributes; /* cuPointerGetAttributes */
  void *owned[SLOTS + 1], *slots[SLOTS + 1];
  int64_t steps[PARTS];
  char message[MESSAGE_BYTES];
};

static cudaError_t clear(@_program* p, int s) {
  return cudaMemsetAsync(p->slots[s], 0, slots[s].room, p->stream);
}

static cudaError_t start(@_program* p) {
#if CUDART_VERSION >= 13000
  TRY(cudaGetDriverEntryPointByVersion("cuPointerGetAttributes", &p->get_attributes, 12000, cudaEnableDefault));
#elif CUDART_VERSION >= 11030
  TRY(cudaGetDriverEntryPoint("cuPointerGetAttributes", &p->get_attributes, cudaEnableDefault));
#endif
  for (int k = 0; k < LAUNCHES; ++k) {
    if (launches[k].local_bytes == 0) continue;
    TRY(cudaFuncSetAttribute(launches[k].kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             launches[k].local_bytes));
  }
  for (int s = ARGUMENTS; s < SLOTS; ++s) {
    TRY(cudaMalloc(&p->owned[s], slots[s].room));
    p->slots[s] = p->owned[s];
    TRY(clear(p, s));
  }
  return cudaSuccess;
}

cudaError_t @_create(@_program** program, cudaStream_t stream) {
  if (!program) return INVALID;
  *program = NULL;
  @_program* p = (@_program*)calloc(1, sizeof *p);
  if (!p) return cudaErrorMemoryAllocation;
  p->stream = stream;
  const cudaError_t status = start(p);
  if (status) @_destroy(p); else *program = p;
  return status;
}

void @_destroy(@_program* p) {
  if (!p) return;
  cudaStreamSynchronize(p->stream);
  for (int s = 0; s < SLOTS; ++s) cudaFree(p->owned[s]);
  free(p);
}

/* A grid that is too tall goes in pieces, whose kernel takes two more arguments. */
static inline cudaError_t launch(@_program* p, int k) {
  const struct launch* l = &launches[k];
  const size_t most = 65535;
  size_t y, z;
  uint32_t tag = k + 1;
  void* arguments[MAX_ARGUMENTS + 2];
  for (int a = 0; a < l->count; ++a) {
    const int s = l->arguments[a];
    arguments[a] = s == STEP ? (void*)&p->steps[l->part] : s == TAG ? (void*)&tag : (void*)&p->slots[s];
  }
  arguments[l->count] = &y;
  arguments[l->count + 1] = &z;
  for (z = 0; z < l->groups[2]; z += most) {
    for (y = 0; y < l->groups[1]; y += most) {
      const size_t rows = l->groups[1] - y, planes = l->groups[2] - z;
      const dim3 groups(l->groups[0], rows < most ? rows : most, planes < most ? planes : most);
      const dim3 group(l->group[0], l->group[1], l->group[2]);
      TRY(cudaLaunchKernel(l->kernel, groups, group, arguments, l->local_bytes, p->stream));
    }
  }
  return cudaSuccess;
}

static cudaError_t copy(@_program* p, int from, int to) {
  return cudaMemcpyAsync(p->slots[to], p->slots[from], slots[to].bytes, cudaMemcpyDeviceToDevice, p->stream);
}

static cudaError_t read_record(@_program* p, struct record* found) {
  TRY(cudaMemcpyAsync(found, p->slots[RECORD], sizeof *found, cudaMemcpyDeviceToHost, p->stream));
  return cudaStreamSynchronize(p->stream);
}

/* The range is the allocation, or the reserved addresses that mapped memory lies in. Its size stays
   0 for memory that the driver does not know. */
static cudaError_t check_argument(const @_program* p, int s) {
  const CUdeviceptr at = (uintptr_t)p->slots[s];
  if (!at || at % slots[s].alignment != 0) return INVALID;
  CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  CUdeviceptr first = 0;
  size_t size = 0;
  void* answers[] = {&first, &size};
  const auto get = (decltype(&cuPointerGetAttributes))p->get_attributes;
  if (!get || get(2, wanted, answers, at) != CUDA_SUCCESS) return cudaSuccess;
  return at - first < size && size - (at - first) < slots[s].room ? INVALID : cudaSuccess;
}
)"};

const std::string_view launcher_exchange = R"(
static void exchange(@_program* p, int a, int b) {
  const buffer_t held = p->slots[a];
  p->slots[a] = p->slots[b];
  p->slots[b] = held;
}
)";

const std::string_view launcher_run = R"c(
/* Steps trade buffers, so at the end the values go back to those that the caller gave. */
static status_t advance(@_program* p, int64_t steps, const buffer_t* given) {
  for (int64_t k = 0; k < steps; ++k) TRY(step_main(p));
  for (int s = 0; s < ARGUMENTS; ++s) {
    if (p->slots[s] == given[s]) continue;
    int home = 0;
    while (p->slots[home] != given[s]) ++home;
    if (home < GRIDS) {
      TRY(copy(p, home, slots[s].scratch));
      exchange(p, home, slots[s].scratch);
      home = slots[s].scratch;
    }
    TRY(copy(p, s, home));
    exchange(p, s, home);
  }
  return OK;
}

static status_t run(@_program* p, int64_t steps, const buffer_t* given, int tells) {
  if (!p || steps < 0) return INVALID;
  for (int s = 0; s < ARGUMENTS; ++s) {
    p->slots[s] = given[s];
    TRY(check_argument(p, s));
    for (int other = 0; other < s; ++other) if (given[other] == given[s]) return INVALID;
  }
  if (steps > series_steps) {
    strcpy(p->message, series_message);
    return @_failed;
  }
  const status_t status = advance(p, steps, given);
  for (int s = ARGUMENTS; status && s < SLOTS; ++s) p->slots[s] = p->owned[s];
  return status || !tells || CHECKS == 0 ? status : @_wait(p);
}

static void describe(char* text, const struct record* found) {
  const struct launch* l = found->tag <= LAUNCHES ? &launches[found->tag - 1] : NULL;
  if (!l || found->check >= l->check_count) {
    strcpy(text, "an unchecked kernel or raw text has written out of range");
    return;
  }
  const struct check* c = &checks[l->first_check + found->check];
  text += sprintf(text, "%s", c->what);
  for (int axis = 0; axis < c->rank; ++axis) {
    text += sprintf(text, "%s%lld", axis ? ", " : " (", (long long)found->at[axis]);
  }
  text += sprintf(text, "%s, in", c->rank ? ")" : "");
  if (found->step >= 0) text += sprintf(text, " step %lld of", (long long)found->step);
  strcpy(text, c->where);
}

status_t @_wait(@_program* p) {
  struct record found;
  if (!p) return INVALID;
  TRY(read_record(p, &found));
  if (!found.tag) return OK;
  describe(p->message, &found);
  TRY(clear(p, RECORD));
  return @_failed;
}

const char* @_message(const @_program* p) { return p ? p->message : ""; }

int64_t @_steps_run(const @_program* p) { return p ? p->steps[PARTS - 1] : 0; }

status_t @_set_steps_run(@_program* p, int64_t steps) {
  if (!p || steps < 0 || steps > most_steps) return INVALID;
  for (int k = 0; k < PARTS; ++k) p->steps[k] = steps * rounds[k];
  return OK;
}
)c";

}  // namespace heddle::detail
