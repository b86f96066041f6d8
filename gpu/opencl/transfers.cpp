// All the commands that move memory differ only in where their arguments stand.
#include <tuple>

#include "gpu/common/opencl_calls.h"
#include "gpu/opencl/commands.h"

namespace xprof {
namespace {

template <auto Entry>
const char* name_of_call = nullptr;

uint64_t Volume(size_t size) { return size; }
uint64_t Volume(const size_t* region) { return region != nullptr ? region[0] * region[1] * region[2] : 0; }

template <int Size, int Image, typename Arguments>
uint64_t BytesMoved(const Arguments& arguments) {
  uint64_t bytes = 0;
  if constexpr (Size >= 0) bytes = Volume(std::get<Size>(arguments));
  if constexpr (Image >= 0)
    bytes *= Info<size_t>(next.clGetImageInfo, std::get<Image>(arguments), CL_IMAGE_ELEMENT_SIZE);
  return bytes;
}

template <auto Entry, int Size, int Blocks, int Image, typename Result, typename... Types>
Result Transfer(Types... given) {
  std::tuple arguments(given...);
  cl_event*& event = std::get<cl_event*>(arguments);
  Command command(std::get<0>(arguments), event);
  Guarded([&] {
    if (command.queue() == nullptr) return;
    command.Describe({name_of_call<Entry>}, BytesMoved<Size, Image>(arguments), [](SiteRequest& site) {
      site.task = site.call;
      site.labels.push_back({kPurposeLabel, kTransfer});
    });
  });
  bool blocks = false;
  if constexpr (Blocks >= 0) blocks = std::get<Blocks>(arguments) != CL_FALSE;
  event = command.Start();
  const Result result = std::apply(next.*Entry, arguments);
  // A map returns a pointer, and the others a status.
  command.Finish((result != Result()) == std::is_pointer_v<Result>, blocks);
  return result;
}

}  // namespace

void HookTransfers(cl_icd_dispatch& layer) {
#define XPROF_HOOK(name, size, blocks, image)    \
  name_of_call<& cl_icd_dispatch::name> = #name; \
  layer.name = Transfer<&cl_icd_dispatch::name, size, blocks, image>;
  XPROF_OPENCL_TRANSFERS(XPROF_HOOK)
}

}  // namespace xprof
