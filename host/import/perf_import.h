// Turns a perf recording into a stream, through the agent's own recorder and unwinder.
#pragma once

#include <filesystem>

#include "host/import/perf_file.h"
#include "host/symbols/store/image_store.h"

namespace xprof {

// A recording that is cut or damaged gives an incomplete stream of what it holds. Throws Error if the stream
// cannot be written.
void ImportRecording(const PerfFile& recording, ImageStore& store, const std::filesystem::path& stream_path);

}  // namespace xprof
