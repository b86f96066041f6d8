#include "target/record/image_reading.h"

#include <memory>
#include <string>

#include "target/elf/identity.h"
#include "target/record/mapping_paths.h"

namespace xprof {
namespace {

std::shared_ptr<const UnwindData> ReadUnwindData(const RecorderContext& context, const MappedImage& source) {
  auto data = std::make_shared<UnwindData>(*context.target.arch, source.bytes);
  for (const UnwindTable& table : context.unwind_tables) {
    if (table.build_id == data->layout().build_id) data->AddDebugFrame(table.debug_frame);
  }
  return data;
}

std::string ReadIdentity(ImageFiles& files, const ImageRecord& record, const MappedImage& source) {
  if (record.kind == ImageKind::kKernel) return files.KernelIdentity();
  if (!source.bytes) return files.IdentityOfMissing(record.path);
  return IdentityOf(*source.bytes);
}

void Identify(RecorderContext& context, LockedState& state, Image& image) {
  if (image.has_identity) return;
  state.WaitWhile(image.is_being_read);
  if (image.has_identity) return;

  const ImageRecord record = image.record;
  const MappedImage source = image.source;
  std::string identity;
  state.RunUnlocked(image.is_being_read, [&] { identity = ReadIdentity(context.files, record, source); });

  // After a loss, the identity is only the hash of whatever could still be read.
  const FileLoss loss = source.LiveState().loss;
  if (loss == FileLoss::kNone) {
    image.record.identity = identity;
  } else if (image.source.bytes) {
    state->model.images().Lose(image, loss);
  }
  image.has_identity = true;
}

}  // namespace

MappedImage OpenMapping(const RecorderContext& context, uint64_t time_ns, TaskId task,
                        const Mapping& mapping) {
  if (IsVdsoPath(mapping.path)) {
    // A 32-bit process on a 64-bit machine has another vDSO than the agent.
    const bool is_narrow_process =
        mapping.end <= UINT32_MAX && context.target.arch->word_bytes > sizeof(uint32_t);
    return {is_narrow_process ? nullptr : context.files.Vdso()};
  }
  if (mapping.path == kVsyscallPath) return {context.files.Vsyscalls()};
  if (IsAnonymousPath(mapping.path)) return {};

  Mapping named = mapping;
  named.path = WithoutDeletedMark(mapping.path);
  return context.files.OpenAsOf(time_ns, task, named);
}

std::vector<MappedImage> OpenMappings(const RecorderContext& context, uint64_t time_ns, TaskId task,
                                      const std::vector<Mapping>& mappings) {
  std::vector<MappedImage> sources;
  sources.reserve(mappings.size());
  for (const Mapping& mapping : mappings) sources.push_back(OpenMapping(context, time_ns, task, mapping));
  return sources;
}

void LoadUnwindData(RecorderContext& context, LockedState& state, Image& image) {
  if (!image.unwind_data) state.WaitWhile(image.is_being_read);
  if (image.unwind_data || !image.source.bytes) return;

  const MappedImage source = image.source;
  std::shared_ptr<const UnwindData> data;
  state.RunUnlocked(image.is_being_read, [&] { data = ReadUnwindData(context, source); });

  const FileLoss loss = source.LiveState().loss;
  if (loss == FileLoss::kNone) {
    image.unwind_data = data;
    image.used_sweep = state->model.images().sweep();
  } else if (image.source.bytes) {
    state->model.images().Lose(image, loss);
  }
}

uint32_t InternStack(RecorderContext& context, LockedState& state, const std::vector<Frame>& frames,
                     StackEnd end) {
  uint32_t stack = kRootStack;
  if (state->encoder.InternStack(frames, end, stack)) return stack;

  for (const Frame& frame : frames) Identify(context, state, state->model.images().Get(frame.image));
  const bool is_interned = state->encoder.InternStack(frames, end, stack);
  XPROF_CHECK(is_interned);
  return stack;
}

}  // namespace xprof
