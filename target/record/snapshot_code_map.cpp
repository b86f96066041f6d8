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
  if (!process_.code().space.Find(address, region)) return nullptr;
  KnownImage* image = process_.FindImage(region.image);
  const bool is_unknown_code = image != nullptr && (region.is_anonymous || image->is_unreadable);
  return is_unknown_code ? ImageBehindUnknownCode(address, region) : image;
}

KnownImage* SnapshotCodeMap::ImageBehindUnknownCode(uint64_t address, CodeRegion& region) {
  CodeRegion mapping;
  if (process_.code().space.FindMapping(address, mapping)) {
    const CodeRegion* recognized = RecognizeCode(process_, mapping, address);
    // Where nothing is recognized, the neighbouring addresses still may be.
    region = recognized != nullptr ? *recognized : OneByteOf(region, address);
  }
  return process_.FindImage(region.image);
}

}  // namespace xprof
