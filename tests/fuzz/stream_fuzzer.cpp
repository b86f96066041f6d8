// The chunk reader and the stream loader. The input is read as a file, and as the records of a sound chunk.
#include <cstddef>
#include <string>

#include "host/base/error.h"
#include "host/load/stream_loader.h"
#include "host/result/chunk_file.h"
#include "target/base/check.h"

namespace xprof {
namespace {

// Reports follow these indexes without checking them.
void CheckIndexes(const Profile& profile) {
  for (size_t stack = 1; stack < profile.stacks.size(); ++stack) {
    XPROF_CHECK(profile.stacks[stack].parent < stack);
    XPROF_CHECK(profile.stacks[stack].frame < profile.frames.size());
  }
  for (const Sample& sample : profile.samples) {
    XPROF_CHECK(sample.stack < profile.stacks.size());
    XPROF_CHECK(sample.thread < profile.threads.size());
    XPROF_CHECK(sample.metric < profile.metrics.size());
  }
  for (const auto& slice : profile.slices) XPROF_CHECK(slice.sample < profile.samples.size());
}

void LoadAndCheck(const std::string& file) {
  try {
    Profile profile;
    ProfileBuilder builder(profile);
    LoadStream(MemorySource(file), builder);
    CheckIndexes(profile);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it claims a newer format.
  }
}

}  // namespace
}  // namespace xprof

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string input(data, size);
  xprof::LoadAndCheck(input);
  xprof::LoadAndCheck(xprof::CompressChunk(xprof::ChunkHeader(), xprof::ByteReader(input)));
  return 0;
}
