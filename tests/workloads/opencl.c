// opencl FILE SCENARIO [COUNT]: uses OpenCL in one of several ways, and prints what it knows to be true.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "burn.h"

enum { kItems = 4096 };
static char source[1 << 16];
static float data[kItems];
static cl_device_id device;
static cl_context context;
static cl_mem buffer;
static long count;
static int finishes_in_turns;

static cl_program build(const char* options) {
  const char* parts[] = {source, source + 40};
  const size_t sizes[] = {40, 0};
  cl_program program = clCreateProgramWithSource(context, 2, parts, sizes, NULL);
  if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS) exit(3);
  return program;
}

static cl_kernel make_kernel(cl_program program, const char* name, int work) {
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  clSetKernelArg(kernel, 0, sizeof(void*), &buffer);
  clSetKernelArg(kernel, 1, sizeof work, &work);
  return kernel;
}

static cl_command_queue make_queue(cl_command_queue_properties flags) {
  return clCreateCommandQueue(context, device, flags, NULL);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, size_t items, cl_event* event) {
  const size_t group = items < 64 ? items : 64;
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, event);
}

static double release_for_seconds(cl_event event) {
  cl_ulong start = 0;
  cl_ulong end = 0;
  clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  clReleaseEvent(event);
  return (double)(end - start) / 1e9;
}

KEEP double timed_launches(cl_command_queue queue, cl_kernel kernel, size_t items, long times) {
  double seconds = 0;
  for (long i = 0; i < times; ++i) {
    cl_event event;
    launch(queue, kernel, items, &event);
    clWaitForEvents(1, &event);
    seconds += release_for_seconds(event);
  }
  return seconds;
}

KEEP void counts(void) {
  cl_command_queue queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_kernel first = make_kernel(build(""), "regions", 200);
  printf("%.9f\n", timed_launches(queue, first, kItems, 7));
  printf("%.9f\n", timed_launches(queue, first, 1024, 5));
  printf("%.9f\n", timed_launches(queue, make_kernel(build("-DSECOND"), "regions", 100), kItems, 3));
  cl_mem other = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof data, NULL, NULL);
  const size_t origin[] = {0, 0, 0};
  const size_t region[] = {16, 4, 2};
  for (int i = 0; i < 3; ++i) clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1000, data, 0, NULL, NULL);
  clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 512, 0, NULL, NULL);
  clEnqueueReadBufferRect(queue, buffer, CL_FALSE, origin, origin, region, 0, 0, 0, 0, data, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL);
}

static double process_cpu_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

// For `count` milliseconds of CPU time, so that a busy machine gives as many samples as an idle one.
static void run_long(cl_program program, const char* name) {
  cl_command_queue queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_kernel kernel = make_kernel(program, name, 1000);
  timed_launches(queue, kernel, kItems, 1);
  double seconds = 0;
  long launches = 0;
  const double end = process_cpu_seconds() + (double)count / 1000;
  for (; process_cpu_seconds() < end; ++launches) seconds += timed_launches(queue, kernel, kItems, 1);
  printf("%.9f\n", seconds / (double)launches);
}

static cl_program through_binary(void) {
  static unsigned char bytes[1 << 22];
  const unsigned char* binary = bytes;
  size_t size = 0;
  FILE* cached = fopen("kernels.bin", "rb");
  if (cached != NULL) {
    size = fread(bytes, 1, sizeof bytes, cached);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    return program;
  }
  cl_program program = build("");
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
  cached = fopen("kernels.bin", "wb");
  if (fwrite(bytes, 1, size, cached) != size || fclose(cached) != 0) exit(4);
  return program;
}

static void CL_CALLBACK on_built(cl_program program, void* flag) { *(volatile int*)flag = program != NULL; }

static void inspect_programs(cl_program program) {
  static char text[1 << 16];
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof text, text, &size);
  printf("source: same %d, size %zu, too little room %d\n", strcmp(text, source) == 0, size,
         clGetProgramInfo(program, CL_PROGRAM_SOURCE, 5, text, NULL));
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof text, text, &size);
  printf("options: '%s' %zu\n", text, size);
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
  printf("log: %s\n", text);
  const char* wrong = "kernel void wrong() { no_such_name; }";
  cl_program failing = clCreateProgramWithSource(context, 1, &wrong, NULL, NULL);
  printf("bad source: %d, bad option: %d\n", clBuildProgram(failing, 0, NULL, "", NULL, NULL),
         clBuildProgram(failing, 0, NULL, "-no-such", NULL, NULL));
  const char* right = "kernel void right() {}";
  static volatile int was_called;
  clBuildProgram(clCreateProgramWithSource(context, 1, &right, NULL, NULL), 0, NULL, NULL, on_built,
                 (void*)&was_called);
  while (!was_called) usleep(1000);
}

static void inspect_queues(cl_kernel kernel) {
  const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, 0, 0};
  cl_command_queue queues[] = {make_queue(0), clCreateCommandQueueWithProperties(context, device, NULL, NULL),
                               clCreateCommandQueueWithProperties(context, device, list, NULL)};
  for (int i = 0; i < 3; ++i) {
    cl_command_queue_properties flags = 9;
    size_t size = 9;
    cl_event event;
    cl_ulong time = 0;
    clGetCommandQueueInfo(queues[i], CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    const cl_int status = clGetCommandQueueInfo(queues[i], CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size);
    launch(queues[i], kernel, 64, &event);
    clFinish(queues[i]);
    printf("queue: flags %lu, list %d %zu, times %d\n", flags, status, size,
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
  }
}

static cl_uint references(cl_event event) {
  cl_uint number = 0;
  clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof number, &number, NULL);
  return number;
}

// The runtime's own threads hold some for a while after the command is done. A tracer's would stay.
static cl_uint lasting_references(cl_event event) {
  for (int waits = 0; waits < 10000 && references(event) > 1; ++waits) usleep(1000);
  return references(event);
}

// Prints all through which a tracer could be noticed. Launches `tiny` 4 times.
static void inspect(void) {
  cl_program program = build("-DMINE=1");
  cl_kernel kernel = make_kernel(program, "tiny", 2);
  inspect_programs(program);
  inspect_queues(kernel);
  cl_command_queue queue = make_queue(0);
  cl_event gate = clCreateUserEvent(context, NULL);
  cl_event event = NULL;
  const size_t items = 64;
  printf("failed: %d %d %d\n", launch(queue, clCreateKernel(program, "tiny", NULL), 64, &event),
         clEnqueueNDRangeKernel(queue, kernel, 7, NULL, &items, NULL, 0, NULL, NULL),
         clEnqueueReadBuffer(queue, buffer, CL_TRUE, 1 << 30, 4, data, 0, NULL, NULL));
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 1, &gate, &event);
  printf("references while waiting: %u\n", references(event));
  clSetUserEventStatus(gate, CL_COMPLETE);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL);
  printf("references when done: %u; result %g\n", lasting_references(event), data[0]);
}

// Intel's runtime deadlocks, with no tracer at all, when threads finish out-of-order queues at the same time.
static void finish(cl_command_queue queue) {
  static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
  if (finishes_in_turns) pthread_mutex_lock(&turn);
  clFinish(queue);
  if (finishes_in_turns) pthread_mutex_unlock(&turn);
}

static void* launch_many(void* program) {
  cl_command_queue queue = make_queue(count < 1000 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
  cl_kernel kernel = make_kernel(program, "tiny", 1);
  for (long i = 1; i <= count; ++i) {
    launch(queue, kernel, 1, NULL);
    if (i % 100 == 0) finish(queue);
  }
  return NULL;
}

// The least that any tracer has to do, done by the app itself.
static void launch_many_and_time(void) {
  cl_command_queue queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_kernel kernel = make_kernel(build(""), "tiny", 1);
  for (long round = 0; round < count / 100; ++round) {
    cl_event events[100];
    for (int i = 0; i < 100; ++i) launch(queue, kernel, 1, &events[i]);
    clFinish(queue);
    for (int i = 0; i < 100; ++i) release_for_seconds(events[i]);
  }
}

static void launch_from_threads(void) {
  cl_program program = build("");
  pthread_t threads[8];
  for (int i = 0; i < 8; ++i) pthread_create(&threads[i], NULL, launch_many, program);
  for (int i = 0; i < 8; ++i) pthread_join(threads[i], NULL);
}

// How often the tracer's polling thread has slept, which it does once between two polls.
static long tracer_sleeps(void) {
  long sleeps = 0;
  glob_t threads;
  glob("/proc/self/task/*/status", 0, NULL, &threads);
  for (size_t thread = 0; thread < threads.gl_pathc; ++thread) {
    char status[8192] = "";
    FILE* file = fopen(threads.gl_pathv[thread], "r");
    if (file == NULL) continue;
    const char* key = "\nvoluntary_ctxt_switches:";
    if (fread(status, 1, sizeof status - 1, file) > 0 && strstr(status, "xprof-tracer") != NULL)
      sleeps = strtol(strstr(status, key) + strlen(key), NULL, 10);
    (void)fclose(file);
  }
  globfree(&threads);
  return sleeps;
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void* flag) {
  *(volatile int*)flag = event != NULL && status == CL_COMPLETE;
}

// 100 launches are waited for, 3 complete unobserved, and 1 never runs.
static void crash(void) {
  cl_program program = build("");
  launch_many(program);
  cl_command_queue queue = make_queue(0);
  cl_kernel kernel = make_kernel(program, "tiny", 1);
  cl_event last = NULL;
  for (int i = 0; i < 3; ++i) launch(queue, kernel, 1, &last);
  static volatile int is_complete;  // A tracer does not see this way of learning it.
  clSetEventCallback(last, CL_COMPLETE, on_complete, (void*)&is_complete);
  cl_event gate = clCreateUserEvent(context, NULL);
  const size_t one = 1;
  clFlush(queue);
  clEnqueueNDRangeKernel(make_queue(0), kernel, 1, NULL, &one, &one, 1, &gate, NULL);
  while (!is_complete) usleep(1000);
  const long enough_sleeps = tracer_sleeps() + 10;  // Within a poll it may sleep on a lock too.
  while (tracer_sleeps() < enough_sleeps) usleep(1000);
  (void)raise(SIGKILL);
}

int main(int argc, char** argv) {
  FILE* file = argc > 2 ? fopen(argv[1][0] == '$' ? getenv(argv[1] + 1) : argv[1], "r") : NULL;
  cl_platform_id platform;
  if (file == NULL || fread(source, 1, sizeof source - 1, file) == 0 ||
      clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS)
    return 2;
  char name[256] = "";
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
  finishes_in_turns = strstr(name, "Intel") != NULL;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, NULL);
  count = argc > 3 ? strtol(argv[3], NULL, 10) : 100;
  const char* scenario = argv[2];
  if (strcmp(scenario, "counts") == 0) counts();
  if (strcmp(scenario, "regions") == 0 || strcmp(scenario, "maths") == 0) run_long(build(""), scenario);
  if (strcmp(scenario, "binary") == 0) run_long(through_binary(), "regions");
  if (strcmp(scenario, "inspect") == 0) inspect();
  if (strcmp(scenario, "many") == 0) launch_many(build(""));
  if (strcmp(scenario, "many-timed") == 0) launch_many_and_time();
  if (strcmp(scenario, "threads") == 0) launch_from_threads();
  if (strcmp(scenario, "crash") == 0) crash();
  return 0;  // With nothing released.
}
