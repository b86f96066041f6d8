// The calls through which an app learns that OpenCL commands have finished. After each, we read them too.
#include "gpu/opencl/layer.h"
#include "gpu/opencl/pending_commands.h"
#include "target/inject/client/forks.h"

namespace xprof::tracer {
namespace {

cl_int FinishQueue(cl_command_queue queue) {
  const cl_int status =
      TimeHostCall("clFinish", purpose::kSynchronization, [&] { return next_layer.clFinish(queue); });
  RunEvenIfOff(ReadFinishedCommands);
  return status;
}

cl_int WaitForEvents(cl_uint count, const cl_event* events) {
  const auto wait = [&] { return next_layer.clWaitForEvents(count, events); };
  const cl_int status = TimeHostCall("clWaitForEvents", purpose::kSynchronization, wait);
  RunEvenIfOff(ReadFinishedCommands);
  return status;
}

// The events that we hold keep their queue alive, so we let go of what we can before the release, too.
cl_int ReleaseCommandQueue(cl_command_queue queue) {
  RunEvenIfOff(ReadFinishedCommands);
  const cl_int status = next_layer.clReleaseCommandQueue(queue);
  RunEvenIfOff(ReadFinishedCommands);
  return status;
}

cl_int GetEventInfo(cl_event event, cl_event_info name, size_t room, void* value, size_t* size) {
  if (name == CL_EVENT_REFERENCE_COUNT) {
    PendingCommands* pending = nullptr;
    RunEvenIfOff([&] { pending = &PerProcess<PendingCommands>(); });
    if (pending != nullptr) return pending->GetReferenceCount(event, room, value, size);
  }

  const cl_int status = next_layer.clGetEventInfo(event, name, room, value, size);
  const bool has_given_status =
      name == CL_EVENT_COMMAND_EXECUTION_STATUS && status == CL_SUCCESS && value != nullptr;
  if (has_given_status && *static_cast<cl_int*>(value) <= CL_COMPLETE) RunEvenIfOff(ReadFinishedCommands);
  return status;
}

}  // namespace

void HookWaits(cl_icd_dispatch& layer) {
  layer.clFinish = FinishQueue;
  layer.clWaitForEvents = WaitForEvents;
  layer.clReleaseCommandQueue = ReleaseCommandQueue;
  layer.clGetEventInfo = GetEventInfo;
}

}  // namespace xprof::tracer
