// Turns a perf recording into a stream, through the agent's own recorder and unwinder.
#pragma once

#include "host/import/perf_file.h"
#include "host/symbols/image_store.h"

namespace xprof {

void ImportRecording(const PerfFile& recording, ImageStore& store, const fs::path& stream_path);

}  // namespace xprof
