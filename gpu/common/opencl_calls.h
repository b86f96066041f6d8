// The OpenCL calls that the tracer stands in for, and those that it only makes.
#pragma once

#include <CL/cl_icd.h>

// The calls that move memory. After the name come the positions, from 0, of three of the call's arguments:
//   - the size in bytes, or the region, whose three extents multiply;
//   - the flag that says whether the call blocks;
//   - the image, whose pixels are then the unit of the region.
#define XPROF_OPENCL_TRANSFERS(X)                                      \
  X(clEnqueueReadBuffer, 4, 2, kNoArgument)                            \
  X(clEnqueueWriteBuffer, 4, 2, kNoArgument)                           \
  X(clEnqueueCopyBuffer, 5, kNoArgument, kNoArgument)                  \
  X(clEnqueueFillBuffer, 5, kNoArgument, kNoArgument)                  \
  X(clEnqueueReadBufferRect, 5, 2, kNoArgument)                        \
  X(clEnqueueWriteBufferRect, 5, 2, kNoArgument)                       \
  X(clEnqueueCopyBufferRect, 5, kNoArgument, kNoArgument)              \
  X(clEnqueueReadImage, 4, 2, 1)                                       \
  X(clEnqueueWriteImage, 4, 2, 1)                                      \
  X(clEnqueueCopyImage, 5, kNoArgument, 1)                             \
  X(clEnqueueFillImage, 4, kNoArgument, 1)                             \
  X(clEnqueueCopyImageToBuffer, 4, kNoArgument, 1)                     \
  X(clEnqueueCopyBufferToImage, 5, kNoArgument, 2)                     \
  X(clEnqueueMapBuffer, 5, 2, kNoArgument)                             \
  X(clEnqueueMapImage, 5, 2, 1)                                        \
  X(clEnqueueUnmapMemObject, kNoArgument, kNoArgument, kNoArgument)    \
  X(clEnqueueMigrateMemObjects, kNoArgument, kNoArgument, kNoArgument) \
  X(clEnqueueSVMMemcpy, 4, 1, kNoArgument)                             \
  X(clEnqueueSVMMemFill, 4, kNoArgument, kNoArgument)                  \
  X(clEnqueueSVMMap, 4, 1, kNoArgument)                                \
  X(clEnqueueSVMMigrateMem, kNoArgument, kNoArgument, kNoArgument)     \
  X(clEnqueueSVMUnmap, kNoArgument, kNoArgument, kNoArgument)

// clang-format off
// The other calls that the tracer stands in for.
#define XPROF_OPENCL_HOOKS(X) \
  X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clCreateProgramWithIL) X(clBuildProgram) \
  X(clCompileProgram) X(clLinkProgram) X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clCreateCommandQueue) \
  X(clCreateCommandQueueWithProperties) X(clGetCommandQueueInfo) X(clReleaseCommandQueue) \
  X(clGetEventProfilingInfo) X(clGetEventInfo) X(clCreateKernel) X(clCreateKernelsInProgram) X(clCloneKernel) \
  X(clEnqueueNDRangeKernel) X(clEnqueueTask) X(clEnqueueNativeKernel) X(clReleaseKernel) \
  X(clFinish) X(clWaitForEvents) X(clGetExtensionFunctionAddress) X(clGetExtensionFunctionAddressForPlatform)

// The calls that the tracer and the probe program only make.
#define XPROF_OPENCL_OTHER_CALLS(X) \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) \
  X(clGetContextInfo) X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) X(clGetImageInfo) X(clRetainEvent) \
  X(clReleaseEvent) X(clCreateBuffer) X(clSetKernelArg) X(clGetKernelSubGroupInfo) X(clReleaseProgram)
// clang-format on

namespace xprof::tracer {

inline constexpr const char* kOpenClLoader = "libOpenCL.so.1";
inline constexpr int kNoArgument = -1;

// The number of functions in a dispatch table.
inline constexpr cl_uint kDispatchEntryCount = sizeof(cl_icd_dispatch) / sizeof(void*);

// A table with all the calls above, as `find` gives them by name. Its other entries are null.
template <typename Find>
cl_icd_dispatch LookUpOpenClCalls(Find find) {
  cl_icd_dispatch calls{};
#define XPROF_LOOK_UP(name) calls.name = reinterpret_cast<decltype(calls.name)>(find(#name));
#define XPROF_LOOK_UP_TRANSFER(name, ...) XPROF_LOOK_UP(name)
  XPROF_OPENCL_TRANSFERS(XPROF_LOOK_UP_TRANSFER)
  XPROF_OPENCL_HOOKS(XPROF_LOOK_UP)
  XPROF_OPENCL_OTHER_CALLS(XPROF_LOOK_UP)
#undef XPROF_LOOK_UP_TRANSFER
#undef XPROF_LOOK_UP
  return calls;
}

}  // namespace xprof::tracer
