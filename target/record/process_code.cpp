#include "target/record/process_code.h"

#include "target/base/text.h"

namespace xprof {

void ProcessCode::Map(const Mapping& mapping) {
  const CodeRegion region = context_.images.RegionFor(context_.time_ns, context_.task, mapping);
  CodeRegion replaced;
  const bool replaces_file = space_.FindMapping(mapping.start, replaced) && !IsUnknown(replaced);
  const bool is_gone = context_.images.Find(region.image)->source.loss == FileLoss::kGone;
  space_.Map(region);
  recognized_.Recheck(context_, mapping.start, mapping.end);
  if (!IsWorthSearching(region, mapping)) return;
  if (replaces_file || is_gone) recognized_.RenewHope();
  recognized_.SearchEarly(context_, region);
}

void ProcessCode::ReplaceMappings(const std::vector<Mapping>& mappings) {
  const AddressSpace before = space_;
  space_.ForgetMappings();
  recognized_.Recheck(context_, 0, UINT64_MAX);
  for (const Mapping& mapping : mappings) {
    CodeRegion region = context_.images.RegionFor(context_.time_ns, context_.task, mapping);
    CodeRegion old;
    const bool was_mapped = before.FindMapping(mapping.start, old) && context_.images.Find(old.image);
    const bool is_same_file = was_mapped && IsSameFile(old, mapping);
    if (is_same_file && IsUnknown(region)) region.image = old.image;  // It was opened before it was deleted.
    space_.Map(region);
    if (is_same_file || !IsWorthSearching(region, mapping)) continue;
    if (!region.is_anonymous || (was_mapped && !IsUnknown(old))) recognized_.RenewHope();
    // A bundle is best opened before the process closes it. Memory will still be there at the first sample.
    if (!region.is_anonymous) recognized_.SearchEarly(context_, region);
  }
}

bool ProcessCode::Find(uint64_t address, CodeRegion& region) {
  if (!Locate(address, region)) return false;
  region.module = context_.images.ModuleOf(region.image);
  if (region.module != nullptr || !context_.images.Find(region.image)->IsUnreadable()) return true;
  // The file may have proved unreadable just now.
  Locate(address, region);
  region.module = context_.images.ModuleOf(region.image);
  return true;
}

bool ProcessCode::Locate(uint64_t address, CodeRegion& region) {
  // A process that has ended may name images that were let go.
  if (!space_.Find(address, region) || context_.images.Find(region.image) == nullptr) return false;
  CodeRegion mapped;
  if (!IsUnknown(region) || !space_.FindMapping(address, mapped)) return true;
  if (const CodeRegion* recognized = recognized_.Find(context_, mapped, address)) {
    region = *recognized;
    return true;
  }
  // The caller may take the region for its neighbours too, and those may be recognized.
  region.start_offset = region.OffsetOf(address);
  region.start = address;
  region.end = address + 1;
  return true;
}

bool ProcessCode::IsUnknown(const CodeRegion& region) const {
  const Image* image = context_.images.Find(region.image);
  return region.is_anonymous || image == nullptr || image->IsUnreadable();
}

bool ProcessCode::IsWorthSearching(const CodeRegion& region, const Mapping& mapping) const {
  const bool is_of_the_kernel = StartsWith(mapping.path, "[v") || mapping.path == "[stack]";
  return IsUnknown(region) && !is_of_the_kernel && !IsJitDump(mapping.path);
}

bool ProcessCode::IsSameFile(const CodeRegion& region, const Mapping& mapping) const {
  const Image& image = *context_.images.Find(region.image);
  return image.inode == mapping.inode && image.record.path == WithoutDeletedMark(mapping.path) &&
         region.OffsetOf(mapping.start) == mapping.file_offset;
}

}  // namespace xprof
