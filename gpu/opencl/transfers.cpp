// Traces the OpenCL commands that move memory. They differ only in where their arguments stand, so one
// template serves them all. XPROF_OPENCL_TRANSFERS gives the positions.
#include <tuple>

#include "gpu/common/opencl_calls.h"
#include "gpu/common/opencl_info.h"
#include "gpu/common/site_labels.h"
#include "gpu/opencl/commands.h"
#include "gpu/opencl/layer.h"

namespace xprof::tracer {
namespace {

// The name of each call, by its entry in the dispatch table. A string cannot be a template's argument.
template <auto Entry>
const char* name_of_transfer = nullptr;

uint64_t UnitsIn(size_t size) { return size; }

uint64_t UnitsIn(const size_t* region) {
  if (region == nullptr) return 0;
  return uint64_t{region[0]} * region[1] * region[2];
}

template <int SizePosition, int ImagePosition, typename Arguments>
uint64_t BytesMoved(const Arguments& arguments) {
  uint64_t units = 0;
  if constexpr (SizePosition != kNoArgument) units = UnitsIn(std::get<SizePosition>(arguments));

  uint64_t unit_bytes = 1;
  if constexpr (ImagePosition != kNoArgument) {
    cl_mem image = std::get<ImagePosition>(arguments);
    unit_bytes = QueryValue<size_t>(next_layer.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
  }
  return units * unit_bytes;
}

// A call that maps memory returns a pointer, and the others return a status.
bool HasSucceeded(const void* mapped_memory) { return mapped_memory != nullptr; }
bool HasSucceeded(cl_int status) { return status == CL_SUCCESS; }

template <int BlockingPosition, typename Result, typename Arguments>
EnqueueOutcome OutcomeOfTransfer(Result result, [[maybe_unused]] const Arguments& arguments) {
  if (!HasSucceeded(result)) return EnqueueOutcome::kFailed;
  if constexpr (BlockingPosition != kNoArgument) {
    if (std::get<BlockingPosition>(arguments) != CL_FALSE) return EnqueueOutcome::kFinished;
  }
  return EnqueueOutcome::kEnqueued;
}

// The types of the result and the arguments follow from the entry that this is assigned to.
template <auto Entry, int SizePosition, int BlockingPosition, int ImagePosition, typename Result,
          typename... Types>
Result EnqueueTransfer(Types... given) {
  std::tuple arguments(given...);
  cl_event*& event_argument = std::get<cl_event*>(arguments);
  TracedEnqueue enqueue(std::get<cl_command_queue>(arguments), event_argument);

  RunIfTracing([&] {
    if (enqueue.queue() == nullptr) return;
    SiteKey key;
    key.call = name_of_transfer<Entry>;
    enqueue.Describe(key, BytesMoved<SizePosition, ImagePosition>(arguments), DescribeTransfer);
  });

  event_argument = enqueue.Begin();
  const Result result = std::apply(next_layer.*Entry, arguments);
  enqueue.End(OutcomeOfTransfer<BlockingPosition>(result, arguments));
  return result;
}

}  // namespace

void HookTransfers(cl_icd_dispatch& layer) {
#define XPROF_HOOK_TRANSFER(name, size, blocking, image) \
  name_of_transfer<& cl_icd_dispatch::name> = #name;     \
  layer.name = EnqueueTransfer<&cl_icd_dispatch::name, size, blocking, image>;
  XPROF_OPENCL_TRANSFERS(XPROF_HOOK_TRANSFER)
#undef XPROF_HOOK_TRANSFER
}

}  // namespace xprof::tracer
