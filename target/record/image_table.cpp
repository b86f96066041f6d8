#include "target/record/image_table.h"

#include "target/protocol/text.h"

namespace xprof {
namespace {

bool IsAnonymous(const std::string& path) {
  return !StartsWith(path, "/") || StartsWith(path, "//anon") || StartsWith(path, "/dev/zero") ||
         StartsWith(path, "/anon_hugepage") || StartsWith(path, "/SYSV") ||
         StartsWith(path, "/memfd:doublemapper");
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
    region.image = Intern(ImageKind::kAnonymous, "anonymous " + std::to_string(task.pid), nullptr, time_ns);
    images_[region.image].record.path = "[Dynamic code]";
    images_[region.image].record.pid = task.pid;
    if (mapping.path != "[vsyscall]" &&
        (jit_hints_.empty() || jit_hints_.back().pid != task.pid || !jit_hints_.back().dump_path.empty()))
      jit_hints_.push_back({task.pid, ""});
    region.start_offset = mapping.start;
    region.is_anonymous = true;
  } else {
    // A runtime maps its dump as code for this very purpose.
    if (StartsWith(BaseName(mapping.path), "jit-") && EndsWith(mapping.path, ".dump"))
      jit_hints_.push_back({task.pid, mapping.path});
    const std::string deleted = " (deleted)";
    Mapping named = mapping;
    if (EndsWith(named.path, deleted)) named.path.resize(named.path.size() - deleted.size());
    region.image = Intern(ImageKind::kFile, named.path, files_.OpenMapped(task, named), time_ns);
  }
  return region;
}

UnwindModule* ImageTable::ModuleOf(uint32_t id) {
  Image& image = images_[id];
  if (image.module || !image.bytes) return image.module.get();
  image.module = std::make_unique<UnwindModule>(architecture_, image.bytes);
  for (const Label& table : unwind_tables_) {
    if (table.key == image.module->layout().build_id) image.module->AddDebugFrame(table.value);
  }
  return image.module.get();
}

void ImageTable::Announce(uint32_t id, StreamWriter& writer) {
  Image& image = images_[id];
  if (image.announced_epoch == writer.epoch()) return;
  if (image.announced_epoch == 0) {
    if (id == kKernelImage) image.record.identity = files_.KernelIdentity();
    if (image.bytes) image.record.identity = IdentityOf(*image.bytes);
    if (!image.bytes && image.record.kind == ImageKind::kFile)
      image.record.identity = files_.IdentityOfMissing(image.record.path);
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
