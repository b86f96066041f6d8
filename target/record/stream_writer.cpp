#include "target/record/stream_writer.h"

#include "target/format/chunk.h"

namespace xprof {

void StreamWriter::Flush() {
  if (payload_.empty()) return;
  ChunkHeader header;
  header.sequence = sequence_++;
  header.epoch = epoch_;
  epoch_bytes_ += payload_.size();
  output_.Put(SealChunk(header, payload_));
  payload_.clear();
  previous_time_ns_ = 0;
}

void StreamWriter::StartEpoch() {
  Flush();
  ++epoch_;
  epoch_bytes_ = 0;
}

}  // namespace xprof
