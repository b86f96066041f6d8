// The functions of OpenCL's extensions, which the app gets by their address.
#pragma once

#include <CL/cl_icd.h>

#include <cstddef>
#include <string>

#include "gpu/common/extension_calls.h"
#include "gpu/opencl/commands.h"

namespace xprof::tracer {

// The argument at that position, from 0. The upper half of a narrow one's word is not defined.
template <typename Type>
Type ArgumentAt(const ExtensionCall& call, size_t position) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may be a number or a pointer.
  return (Type)call.arguments[position];
}

// Makes a call that enqueues a command, and has the place for the command's event at that position.
cl_int ForwardEnqueue(ExtensionCall& call, size_t event_position, TracedEnqueue& enqueue,
                      bool blocks = false);

// Returns what to give the app in place of `function`, or null if it is not one of command buffers.
void* WrapCommandBufferFunction(const char* name, void* function);

// Whether a function of this name, which the tracer does not know, may give a device work.
bool MaySubmitOpenClWork(const std::string& name);

}  // namespace xprof::tracer
