// The chunk reader and the stream loader. The input is read as a file, and as the records of a sound chunk.
#include "host/load/stream_loader.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace xprof;
  const std::string input(data, size);
  for (const std::string& file : {input, CompressChunk({}, ByteReader(input))}) {
    try {
      Profile profile;
      ProfileBuilder builder(profile);
      LoadStream(MemorySource(file), builder);
      for (uint32_t stack = 1; stack < profile.stacks.size(); ++stack) {
        if (profile.stacks[stack].parent >= stack || profile.stacks[stack].frame >= profile.frames.size())
          abort();
      }
      for (const Sample& sample : profile.samples) {
        if (sample.stack >= profile.stacks.size() || sample.thread >= profile.threads.size() ||
            sample.metric >= profile.metrics.size())
          abort();
      }
    } catch (const Error&) {  // A newer format.
    }
  }
  return 0;
}
