#include "target/record/model_code_lookup.h"

#include "target/record/image_reading.h"
#include "target/record/process_snapshot.h"
#include "target/record/snapshot_code_map.h"
#include "target/unwind/function_entry.h"

namespace xprof {
namespace {

bool FindRegionWithModule(ProcessSnapshot& process, uint64_t address, CodeRegion& region) {
  return SnapshotCodeMap(process).Find(address, region) && region.module != nullptr;
}

}  // namespace

bool ModelCodeLookup::FindEntry(uint64_t time_ns, TaskId task, uint64_t address, FunctionEntry& entry,
                                Frame& frame) {
  ProcessSnapshot process(context_, time_ns, task);
  process.Take(context_.state.Lock());
  CodeRegion region;
  if (!FindRegionWithModule(process, address, region)) return false;

  const uint64_t file_offset = region.OffsetOf(address);
  uint64_t entry_offset = 0;
  if (!FindCountableEntry(*region.module, file_offset, entry_offset)) return false;

  const LockedState state = context_.state.Lock();
  Image& image = state->model.images().Get(region.image);
  image.keeps_record = true;
  entry.address = address - (file_offset - entry_offset);
  entry.image = image.record.path;
  entry.offset = entry_offset;
  frame = {entry_offset, region.image, /*is_return=*/false};
  return true;
}

bool ModelCodeLookup::IsThreadEntry(uint64_t time_ns, TaskId task, uint64_t address) {
  ProcessSnapshot process(context_, time_ns, task);
  process.Take(context_.state.Lock());
  CodeRegion region;
  if (!FindRegionWithModule(process, address, region)) return false;
  return region.module->RuleAt(region.OffsetOf(address)).kind == CompactRule::Kind::kOutermost;
}

Frame ModelCodeLookup::FrameIn(TaskId task, const Mapping& mapping, uint64_t file_offset) {
  const MappedImage source = OpenMapping(context_, kAsOfNow, task, mapping);

  const LockedState state = context_.state.Lock();
  const uint32_t image = state->model.RegionFor(kAsOfNow, task.pid, mapping, source).image;
  state->model.images().Get(image).keeps_record = true;
  return {file_offset, image, /*is_return=*/false};
}

}  // namespace xprof
