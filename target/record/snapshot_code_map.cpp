#include "target/record/snapshot_code_map.h"

#include "target/record/code_recognition.h"

namespace xprof {

bool SnapshotCodeMap::Find(uint64_t address, CodeRegion& region) {
  KnownImage* image = ImageAt(address, region);
  if (image == nullptr) return false;
  region.module = process_.ModuleOf(region.image, *image);
  if (region.module != nullptr || !image->is_unreadable) return true;

  // The file may have proved unreadable just now, and then its code is worth a search.
  image = ImageAt(address, region);
  if (image == nullptr) return false;
  region.module = process_.ModuleOf(region.image, *image);
  return true;
}

KnownImage* SnapshotCodeMap::ImageAt(uint64_t address, CodeRegion& region) {
  const AddressSpace& space = process_.code().space;
  if (!space.Find(address, region)) return nullptr;
  KnownImage* image = process_.FindImage(region.image);
  if (image == nullptr) return nullptr;

  const bool is_unknown = region.is_anonymous || image->is_unreadable;
  CodeRegion mapping;
  if (!is_unknown || !space.FindMapping(address, mapping)) return image;

  if (const CodeRegion* recognized = RecognizeCode(process_, mapping, address)) {
    region = *recognized;
    return process_.FindImage(region.image);
  }
  region = OneByteOf(region, address);  // Its neighbours may be recognized.
  return image;
}

}  // namespace xprof
