// opencl_extensions FILE SCENARIO: uses what OpenCL has beyond kernels from source on buffers.
// It exits with status 77 if the runtime lacks what the scenario needs.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "intel_gpu/five_kernels.h"

enum { kItems = 8192, kGroupSize = 64, kLacking = 77 };

static char file_bytes[1 << 20];
static size_t file_size;
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_mem buffer;

static void check(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  printf("failed with %d: %s\n", status, call);
  exit(1);
}

#define OK(call) check(call, #call)

static void* extension_function(const char* name) {
  void* function = clGetExtensionFunctionAddressForPlatform(platform, name);
  if (function == NULL) exit(kLacking);
  return function;
}

// The version is 0 if the device lacks the extension.
static cl_version version_of_extension(const char* name) {
  cl_name_version extensions[256];
  size_t size = 0;
  OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof extensions, extensions, &size));
  for (size_t index = 0; index < size / sizeof *extensions; ++index) {
    if (strcmp(extensions[index].name, name) == 0) return extensions[index].version;
  }
  return 0;
}

static cl_program program_of_source(void) {
  const char* text = file_bytes;
  return clCreateProgramWithSource(context, 1, &text, &file_size, NULL);
}

static cl_program built(cl_program program) {
  OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  return program;
}

static cl_program compiled_then_linked(void) {
  cl_program object = program_of_source();
  OK(clCompileProgram(object, 0, NULL, "", 0, NULL, NULL, NULL, NULL));
  cl_int status = 0;
  cl_program program = clLinkProgram(context, 0, NULL, "", 1, &object, NULL, NULL, &status);
  OK(status);
  OK(clReleaseProgram(object));
  return program;
}

static cl_program of_spirv(void) {
  if (version_of_extension("cl_khr_il_program") == 0) exit(kLacking);
  return built(clCreateProgramWithIL(context, file_bytes, file_size, NULL));
}

static cl_kernel make_kernel(cl_program program, const char* name, int work) {
  cl_int status = 0;
  cl_kernel kernel = clCreateKernel(program, name, &status);
  OK(status);
  OK(clSetKernelArg(kernel, 0, sizeof(void*), (const void*)&buffer));
  OK(clSetKernelArg(kernel, 1, sizeof work, &work));
  return kernel;
}

static void launch(cl_kernel kernel, size_t groups) {
  const size_t items = groups * kGroupSize;
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &(size_t){kGroupSize}, 0, NULL, NULL));
}

// For a time on the CPU's clock, so that a busy machine gives as many samples as an idle one.
static void run_for_half_a_second(cl_kernel kernel) {
  const clock_t end = clock() + CLOCKS_PER_SEC / 2;
  while (clock() < end) {
    launch(kernel, kItems / kGroupSize / 2);
    OK(clFinish(queue));
  }
}

// It fills 4,096 bytes, and copies 1,000 three times.
static void use_shared_memory(void) {
  clHostMemAllocINTEL_fn allocate = extension_function("clHostMemAllocINTEL");
  clEnqueueMemFillINTEL_fn fill = extension_function("clEnqueueMemFillINTEL");
  clEnqueueMemcpyINTEL_fn copy = extension_function("clEnqueueMemcpyINTEL");
  char* source = allocate(context, NULL, 4096, 0, NULL);
  char* destination = allocate(context, NULL, 4096, 0, NULL);
  if (source == NULL) exit(kLacking);

  OK(fill(queue, source, "x", 1, 4096, 0, NULL, NULL));
  cl_event event = NULL;
  OK(copy(queue, CL_FALSE, destination, source, 1000, 0, NULL, NULL));
  OK(copy(queue, CL_FALSE, destination + 1000, source, 1000, 0, NULL, &event));
  OK(copy(queue, CL_TRUE, destination + 2000, source, 1000, 1, &event, NULL));
  OK(clReleaseEvent(event));
  printf("a bad copy: %d\n", copy(queue, CL_TRUE, NULL, source, 1, 0, NULL, NULL));
}

// The headers have one version of this extension, and the runtimes have several.
static void record_copy(void* commands, cl_mem destination, size_t size) {
  void* record = extension_function("clCommandCopyBufferKHR");
  if (version_of_extension("cl_khr_command_buffer") >= CL_MAKE_VERSION(0, 9, 5)) {
    cl_int (*with_properties)(void*, void*, void*, cl_mem, cl_mem, size_t, size_t, size_t, cl_uint, void*,
                              void*, void*) = record;
    OK(with_properties(commands, NULL, NULL, buffer, destination, 0, 0, size, 0, NULL, NULL, NULL));
  } else {
    cl_int (*without)(void*, void*, cl_mem, cl_mem, size_t, size_t, size_t, cl_uint, void*, void*, void*) =
        record;
    OK(without(commands, NULL, buffer, destination, 0, 0, size, 0, NULL, NULL, NULL));
  }
}

// Seven runs of a buffer with two launches of "regions", one of "tiny", and a copy of 512 bytes. It prints
// how long they took by the clock on the wall.
static void use_command_buffer(void) {
  if (version_of_extension("cl_khr_command_buffer") == 0) exit(kLacking);
  clCreateCommandBufferKHR_fn create = extension_function("clCreateCommandBufferKHR");
  clCommandNDRangeKernelKHR_fn record = extension_function("clCommandNDRangeKernelKHR");
  clFinalizeCommandBufferKHR_fn finalize = extension_function("clFinalizeCommandBufferKHR");
  clEnqueueCommandBufferKHR_fn enqueue = extension_function("clEnqueueCommandBufferKHR");

  cl_int status = 0;
  cl_command_buffer_khr commands = create(1, &queue, NULL, &status);
  OK(status);
  cl_program program = built(program_of_source());
  const char* const names[] = {"regions", "tiny", "regions"};
  for (size_t index = 0; index < sizeof names / sizeof *names; ++index) {
    OK(record(commands, NULL, NULL, make_kernel(program, names[index], 1000), 1, NULL, &(size_t){4096},
              &(size_t){kGroupSize}, 0, NULL, NULL, NULL));
  }
  record_copy(commands, clCreateBuffer(context, CL_MEM_READ_WRITE, 512, NULL, NULL), 512);
  OK(finalize(commands));

  struct timespec start;
  struct timespec end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int run = 0; run < 7; ++run) {
    OK(enqueue(0, NULL, commands, 0, NULL, NULL));
    OK(clFinish(queue));
  }
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%.6f\n", (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
}

// Intel's GPU driver has this function for its own tests.
static void use_unknown_call(void) {
  cl_int (*verify)(cl_command_queue, const void*, const void*, size_t, cl_uint) =
      extension_function("clEnqueueVerifyMemoryINTEL");
  printf("%d\n", verify(queue, "same", "same", 4, 0));
  printf("%d\n", verify(queue, "same", "other", 4, 0));
}

static int native_runs;

static void CL_CALLBACK count_a_run(void* unused) {
  (void)unused;
  ++native_runs;
}

static void use_native_kernel(void) {
  cl_device_exec_capabilities can_run = 0;
  OK(clGetDeviceInfo(device, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof can_run, &can_run, NULL));
  if ((can_run & CL_EXEC_NATIVE_KERNEL) == 0) exit(kLacking);
  int argument = 0;
  for (int run = 0; run < 4; ++run) {
    OK(clEnqueueNativeKernel(queue, count_a_run, &argument, sizeof argument, 0, NULL, NULL, 0, NULL, NULL));
  }
  OK(clFinish(queue));
  printf("%d runs\n", native_runs);
}

// For five_kernels.cl on Intel's GPU driver, which gives the debug information of a program.
static void run_five_kernels(cl_program program) {
  for (int index = 0; index < kKernelCount; ++index) {
    cl_kernel kernel = make_kernel(program, kKernelNames[index], 10);
    for (int run = 0; run < kRunsOfEach; ++run) launch(kernel, kGroupsOfFirst + index);
  }
  OK(clFinish(queue));

  enum { kDebugElfs = 0x4100, kDebugElfSizes = 0x4101 };
  size_t size = 0;
  OK(clGetProgramInfo(program, kDebugElfSizes, sizeof size, &size, NULL));
  char* bytes = malloc(size);
  OK(clGetProgramInfo(program, kDebugElfs, sizeof bytes, (void*)&bytes, NULL));
  save_file("debug.elf", bytes, size);
  free(bytes);
}

int main(int count, char** arguments) {
  FILE* file = count == 3 ? fopen(arguments[1], "rb") : NULL;
  if (file == NULL) return 2;
  file_size = fread(file_bytes, 1, sizeof file_bytes, file);
  (void)fclose(file);

  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  static float zeros[kItems];
  buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);

  const char* scenario = arguments[2];
  if (strcmp(scenario, "shared-memory") == 0) use_shared_memory();
  if (strcmp(scenario, "command-buffer") == 0) use_command_buffer();
  if (strcmp(scenario, "unknown-call") == 0) use_unknown_call();
  if (strcmp(scenario, "native") == 0) use_native_kernel();
  if (strcmp(scenario, "linked") == 0)
    run_for_half_a_second(make_kernel(compiled_then_linked(), "regions", 1000));
  if (strcmp(scenario, "spirv") == 0) run_for_half_a_second(make_kernel(of_spirv(), "churns", 1000));
  if (strcmp(scenario, "five") == 0) run_five_kernels(built(program_of_source()));
  if (strcmp(scenario, "five-linked") == 0) run_five_kernels(compiled_then_linked());
  if (strcmp(scenario, "five-of-spirv") == 0) run_five_kernels(of_spirv());
  return 0;
}
