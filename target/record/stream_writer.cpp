#include "target/record/stream_writer.h"

#include "target/format/chunk.h"

namespace xprof {

void StreamWriter::Flush() {
  if (payload_.empty()) return;

  ChunkHeader header;
  header.sequence = sequence_;
  header.epoch = epoch_;
  output_.Put(SealChunk(header, payload_));

  ++sequence_;
  epoch_bytes_ += payload_.size();
  payload_.clear();
  previous_time_ns_ = 0;  // A chunk must be readable when the one before it is damaged.
}

void StreamWriter::StartEpoch() {
  Flush();
  ++epoch_;
  epoch_bytes_ = 0;
}

}  // namespace xprof
