#include "target/record/image_table.h"

#include "target/protocol/text.h"

namespace xprof {
namespace {

bool IsAnonymous(const std::string& path) {
  return !StartsWith(path, "/") || StartsWith(path, "//anon") || StartsWith(path, "/dev/zero") ||
         StartsWith(path, "/anon_hugepage") || StartsWith(path, "/SYSV");
}

}  // namespace

ImageTable::ImageTable(Architecture architecture, ImageFiles& files)
    : architecture_(architecture), files_(files) {
  Intern(ImageKind::kUnmapped, "[Unknown]", nullptr, 0);
  Intern(ImageKind::kKernel, "vmlinux", nullptr, 0);
}

CodeRegion ImageTable::RegionFor(uint64_t time_ns, TaskId task, const Mapping& mapping) {
  CodeRegion region{mapping.start, mapping.end, mapping.file_offset};
  if (mapping.path == "[vdso]") {
    const bool is_64_bit = mapping.end > UINT32_MAX;  // A 32-bit process has another vDSO than ours.
    region.image = Intern(ImageKind::kVdso, mapping.path, is_64_bit ? files_.Vdso() : nullptr, time_ns);
    region.start_offset = 0;
  } else if (IsAnonymous(mapping.path)) {
    region.image = Intern(ImageKind::kAnonymous, "[Dynamic code]", nullptr, time_ns);
    region.start_offset = mapping.start;
    region.is_anonymous = true;
  } else {
    const std::string deleted = " (deleted)";
    Mapping named = mapping;
    if (EndsWith(named.path, deleted)) named.path.resize(named.path.size() - deleted.size());
    region.image = Intern(ImageKind::kFile, named.path, files_.OpenMapped(task, named), time_ns);
  }
  return region;
}

UnwindModule* ImageTable::ModuleOf(uint32_t id) {
  Image& image = images_[id];
  if (!image.module && image.bytes) image.module = std::make_unique<UnwindModule>(architecture_, image.bytes);
  return image.module.get();
}

void ImageTable::Announce(uint32_t id, StreamWriter& writer) {
  Image& image = images_[id];
  if (image.announced_epoch == writer.epoch()) return;
  if (image.announced_epoch == 0) {
    if (id == kKernelImage) image.record.identity = files_.KernelIdentity();
    if (image.bytes) image.record.identity = IdentityOf(*image.bytes);
  }
  image.announced_epoch = writer.epoch();
  writer.Write(image.record);
}

uint32_t ImageTable::InternNamed(const std::string& module, const std::string& function) {
  const uint32_t id = Intern(ImageKind::kNamed, module + '\0' + function, nullptr, 0);
  images_[id].record.path = module;
  images_[id].record.function = function;
  return id;
}

uint32_t ImageTable::Intern(ImageKind kind, const std::string& path, std::shared_ptr<const ByteSource> bytes,
                            uint64_t time_ns) {
  const auto entry = ids_.emplace(std::make_pair(path, bytes.get()), static_cast<uint32_t>(images_.size()));
  if (entry.second) {
    Image image;
    image.record = {entry.first->second, kind, path, "", bytes ? bytes->size() : 0, time_ns, 0};
    image.bytes = std::move(bytes);
    images_.push_back(std::move(image));
  }
  return entry.first->second;
}

}  // namespace xprof
