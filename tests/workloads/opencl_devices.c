// opencl_devices COUNT...: launches a kernel COUNT times on the platform's first device, and so on for the
// next devices. Prints the seconds that each device has worked. With -DWITH_ITT, each device's launches are
// enqueued within the task "device N", and may only start once that task has ended.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_ITT
#include <ittnotify.h>
#endif

enum { kMaxDevices = 4, kMaxLaunches = 64, kItems = 256 };

static const char* source =
    "kernel void spin(global float* out) {\n"
    "  float x = get_global_id(0);\n"
    "  for (int i = 0; i < 20000; ++i) x = 1.0f / (x + 1.5f);\n"
    "  out[get_global_id(0)] = x;\n"
    "}\n";

static void begin_task(int device_index) {
  char name[32];
  (void)snprintf(name, sizeof name, "device %d", device_index);
#ifdef WITH_ITT
  __itt_task_begin(__itt_domain_create("devices"), __itt_null, __itt_null, __itt_string_handle_create(name));
#endif
}

static void end_task(void) {
#ifdef WITH_ITT
  __itt_task_end(__itt_domain_create("devices"));
#endif
}

static cl_kernel make_kernel(cl_context context) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 0, NULL, "", NULL, NULL) != CL_SUCCESS) return NULL;

  cl_kernel kernel = clCreateKernel(program, "spin", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, kItems * sizeof(float), NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof(void*), &buffer);
  return kernel;
}

static double seconds_of(cl_event event) {
  cl_ulong start_ns = 0;
  cl_ulong end_ns = 0;
  clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start_ns, &start_ns, NULL);
  clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end_ns, &end_ns, NULL);
  return (double)(end_ns - start_ns) / 1e9;
}

static double use_device(cl_device_id device, int device_index, long launch_count) {
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
  cl_kernel kernel = make_kernel(context);
  cl_event gate = clCreateUserEvent(context, NULL);
  cl_event events[kMaxLaunches] = {0};
  const size_t items = kItems;

  begin_task(device_index);
  for (long launch = 0; launch < launch_count; ++launch) {
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 1, &gate, &events[launch]);
  }
  end_task();
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFinish(queue);

  double seconds = 0;
  for (long launch = 0; launch < launch_count; ++launch) seconds += seconds_of(events[launch]);
  return seconds;
}

int main(int argc, char** argv) {
  cl_platform_id platform = NULL;
  cl_device_id devices[kMaxDevices];
  cl_uint device_count = 0;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, kMaxDevices, devices, &device_count);

  for (int index = 0; index + 1 < argc; ++index) {
    const long launch_count = strtol(argv[index + 1], NULL, 10);
    if (index >= kMaxDevices || index >= (int)device_count || launch_count > kMaxLaunches) return 2;
    printf("%.9f\n", use_device(devices[index], index, launch_count));
  }
  return 0;
}
