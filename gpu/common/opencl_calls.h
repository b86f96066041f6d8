// The OpenCL calls that the tracer stands in for, and those that it only makes.
#pragma once

// The name, and which argument gives the size, whether the call blocks, and the image; -1 for none.
#define XPROF_OPENCL_TRANSFERS(X)           \
  X(clEnqueueReadBuffer, 4, 2, -1)          \
  X(clEnqueueWriteBuffer, 4, 2, -1)         \
  X(clEnqueueCopyBuffer, 5, -1, -1)         \
  X(clEnqueueFillBuffer, 5, -1, -1)         \
  X(clEnqueueReadBufferRect, 5, 2, -1)      \
  X(clEnqueueWriteBufferRect, 5, 2, -1)     \
  X(clEnqueueCopyBufferRect, 5, -1, -1)     \
  X(clEnqueueReadImage, 4, 2, 1)            \
  X(clEnqueueWriteImage, 4, 2, 1)           \
  X(clEnqueueCopyImage, 5, -1, 1)           \
  X(clEnqueueFillImage, 4, -1, 1)           \
  X(clEnqueueCopyImageToBuffer, 4, -1, 1)   \
  X(clEnqueueCopyBufferToImage, 5, -1, 2)   \
  X(clEnqueueMapBuffer, 5, 2, -1)           \
  X(clEnqueueMapImage, 5, 2, 1)             \
  X(clEnqueueUnmapMemObject, -1, -1, -1)    \
  X(clEnqueueMigrateMemObjects, -1, -1, -1) \
  X(clEnqueueSVMMemcpy, 4, 1, -1)           \
  X(clEnqueueSVMMemFill, 4, -1, -1)         \
  X(clEnqueueSVMMap, 4, 1, -1)              \
  X(clEnqueueSVMUnmap, -1, -1, -1)

// clang-format off
#define XPROF_OPENCL_HOOKS(X) \
  X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clCreateProgramWithIL) X(clBuildProgram) \
  X(clCompileProgram) X(clLinkProgram) X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clCreateCommandQueue) \
  X(clCreateCommandQueueWithProperties) X(clGetCommandQueueInfo) X(clReleaseCommandQueue) \
  X(clGetEventProfilingInfo) X(clGetEventInfo) X(clCreateKernel) X(clCreateKernelsInProgram) X(clCloneKernel) \
  X(clEnqueueNDRangeKernel) X(clEnqueueTask) X(clFinish) X(clWaitForEvents)

#define XPROF_OPENCL_OTHER_CALLS(X) \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) \
  X(clGetContextInfo) X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) X(clGetImageInfo) X(clRetainEvent) \
  X(clReleaseEvent) X(clCreateBuffer) X(clSetKernelArg)
// clang-format on

#include <CL/cl_icd.h>

namespace xprof {

// Those calls, as `find` gives them by name.
template <typename Find>
cl_icd_dispatch LookUpOpenClCalls(Find find) {
  cl_icd_dispatch calls{};
#define XPROF_LOOK_UP(name, ...) calls.name = reinterpret_cast<decltype(calls.name)>(find(#name));
#define XPROF_LOOK_UP_PLAIN(name) XPROF_LOOK_UP(name, )
  XPROF_OPENCL_TRANSFERS(XPROF_LOOK_UP)
  XPROF_OPENCL_HOOKS(XPROF_LOOK_UP_PLAIN)
  XPROF_OPENCL_OTHER_CALLS(XPROF_LOOK_UP_PLAIN)
  return calls;
}

}  // namespace xprof
