#include "host/result/chunk_columns.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "target/format/records.h"

namespace xprof {
namespace {

// The numbers in these two enums are part of the file format.
enum Column : uint8_t {
  kShapes = 0,        // The Shape of each record.
  kWholeRecords = 1,  // The records that have no columns of their own.
  kImages = 2,        // Of frames.
  kLargeNumbers = 3,  // The offsets of frames, and the lengths of slices.
  kParents = 4,       // Of runs of stacks.
  kFrameCounts = 5,   // Of runs of stacks.
  kFrames = 6,        // Of runs of stacks.
  kTimeSteps = 7,     // Of samples and slices.
  kStacks = 8,        // Of samples and slices.
  kTails = 9,         // The remaining fields of a sample or slice, where they differ from the last one's.
};

enum Shape : uint8_t {
  kWhole = 0,               // Any record, kept as it is.
  kNextFrame = 1,           // A frame with the expected id.
  kNextReturnFrame = 2,     // Likewise, for a return address.
  kNextStacks = 3,          // A run of stacks that starts at the expected id.
  kSampleWithSameTail = 4,  // Its remaining fields are those of the last sample.
  kSampleWithNewTail = 5,   // Its remaining fields are in kTails.
  kSliceWithSameTail = 6,   // Its remaining fields are those of the last slice.
  kSliceWithNewTail = 7,    // Its remaining fields are in kTails.
};

// A record holds its time step in zigzag form, which doubles a positive number of nanoseconds.
constexpr uint64_t kEncodedMicrosecond = 2000;

// What the splitter and the joiner both know from the earlier records of the chunk. Each Encode function
// gives zero for the value that is expected, and has its inverse beside it.
struct Predictor {
  uint32_t next_frame = 0;
  uint32_t next_unused_frame = 0;  // The first that is in no stack yet.
  uint32_t next_stack = 0;
  uint64_t time_step_us = 0;
  std::string sample_tail;
  std::string slice_tail;

  void LearnFromWholeRecord(const RecordView& record) {
    if (FrameRecord frame; record.As(frame)) {
      next_unused_frame = frame.id;
      next_frame = frame.id + 1;
    }
    if (StacksRecord stacks; record.As(stacks)) {
      next_stack = stacks.first_id + static_cast<uint32_t>(stacks.frames.size());
    }
  }

  uint64_t EncodeFrame(uint32_t frame) {
    const uint64_t code = frame == next_unused_frame ? 0 : uint64_t{frame} + 1;
    if (frame >= next_unused_frame) next_unused_frame = frame + 1;
    return code;
  }
  uint32_t DecodeFrame(uint64_t code) {
    const uint32_t frame = code == 0 ? next_unused_frame : static_cast<uint32_t>(code - 1);
    if (frame >= next_unused_frame) next_unused_frame = frame + 1;
    return frame;
  }

  // The newest stack is expected.
  uint64_t EncodeStack(uint64_t stack) const { return stack + 1 == next_stack ? 0 : stack + 1; }
  uint64_t DecodeStack(uint64_t code) const { return (code == 0 ? next_stack : code) - 1; }

  // A timer's samples come at even steps of whole microseconds. So an even code is the change from the last
  // such step, and an odd code holds any other step as it is.
  uint64_t EncodeTimeStep(uint64_t encoded_step) {
    if (encoded_step % kEncodedMicrosecond != 0) return 2 * encoded_step + 1;
    const uint64_t change_us = encoded_step / kEncodedMicrosecond - time_step_us;
    time_step_us += change_us;
    return 2 * ZigzagEncode(static_cast<int64_t>(change_us));
  }
  uint64_t DecodeTimeStep(uint64_t code) {
    if (code % 2 != 0) return code / 2;
    time_step_us += static_cast<uint64_t>(ZigzagDecode(code / 2));
    return time_step_us * kEncodedMicrosecond;
  }
};

class Splitter {
 public:
  Columns Split(ByteReader payload) {
    const char* start = payload.position();
    RecordView record;
    while (NextRecord(payload, record)) {
      if (!AddInColumns(record)) {
        Put(kShapes, kWhole);
        columns_[kWholeRecords].append(start, payload.position());
        predictor_.LearnFromWholeRecord(record);
      }
      start = payload.position();
    }
    return std::move(columns_);
  }

 private:
  void Put(Column column, uint64_t value) { AppendVarint(columns_[column], value); }

  // False when the record must be kept whole.
  bool AddInColumns(const RecordView& record) {
    switch (record.type) {
      case FrameRecord::kType:
        return AddFrame(record);
      case StacksRecord::kType:
        return AddStacks(record);
      case SampleRecord::kType:
        AddSample(record.fields);
        return true;
      case SliceRecord::kType:
        AddSlice(record.fields);
        return true;
      default:
        return false;
    }
  }

  bool AddFrame(const RecordView& record) {
    FrameRecord frame;
    if (!record.As(frame) || frame.id != predictor_.next_frame) return false;
    ++predictor_.next_frame;
    Put(kShapes, frame.is_return ? kNextReturnFrame : kNextFrame);
    Put(kImages, frame.image);
    Put(kLargeNumbers, frame.offset);
    return true;
  }

  bool AddStacks(const RecordView& record) {
    StacksRecord stacks;
    if (!record.As(stacks) || stacks.first_id != predictor_.next_stack) return false;
    predictor_.next_stack += static_cast<uint32_t>(stacks.frames.size());
    Put(kShapes, kNextStacks);
    Put(kParents, stacks.parent);
    Put(kFrameCounts, stacks.frames.size());
    for (const uint32_t frame : stacks.frames) Put(kFrames, predictor_.EncodeFrame(frame));
    return true;
  }

  void AddSample(ByteReader fields) {
    AddTimeAndStack(fields);
    const bool is_new = AddTailIfNew(fields.Rest(), predictor_.sample_tail);
    Put(kShapes, is_new ? kSampleWithNewTail : kSampleWithSameTail);
  }

  void AddSlice(ByteReader fields) {
    AddTimeAndStack(fields);
    Put(kLargeNumbers, fields.Varint());
    const bool is_new = AddTailIfNew(fields.Rest(), predictor_.slice_tail);
    Put(kShapes, is_new ? kSliceWithNewTail : kSliceWithSameTail);
  }

  void AddTimeAndStack(ByteReader& fields) {
    Put(kTimeSteps, predictor_.EncodeTimeStep(fields.Varint()));
    Put(kStacks, predictor_.EncodeStack(fields.Varint()));
  }

  bool AddTailIfNew(const std::string& tail, std::string& last_tail) {
    if (tail == last_tail) return false;
    FieldWriter(columns_[kTails]).Put(tail);
    last_tail = tail;
    return true;
  }

  Columns columns_;
  Predictor predictor_;
};

// The columns are not trusted. Whatever they hold, it makes some records, and stops at the announced size.
class Joiner {
 public:
  Joiner(const std::array<ByteReader, kColumnCount>& columns, std::string& payload)
      : columns_(columns), payload_(payload) {}

  bool Join(size_t size) {
    while (!columns_[kShapes].empty() && payload_.size() < size) {
      const uint64_t shape = Get(kShapes);
      switch (shape) {
        case kWhole:
          AddWholeRecord();
          break;
        case kNextFrame:
        case kNextReturnFrame:
          AddFrame(/*is_return=*/shape == kNextReturnFrame);
          break;
        case kNextStacks:
          AddStacks();
          break;
        case kSampleWithNewTail:
          predictor_.sample_tail = GetTail();
          [[fallthrough]];
        case kSampleWithSameTail:
          AddSample();
          break;
        case kSliceWithNewTail:
          predictor_.slice_tail = GetTail();
          [[fallthrough]];
        case kSliceWithSameTail:
          AddSlice();
          break;
        default:
          return false;
      }
    }
    return payload_.size() == size;
  }

 private:
  uint64_t Get(Column column) { return columns_[column].Varint(); }
  std::string GetTail() { return columns_[kTails].Take(Get(kTails)).Rest(); }

  void AddWholeRecord() {
    ByteReader& records = columns_[kWholeRecords];
    const char* start = records.position();
    RecordView record;
    if (!NextRecord(records, record)) return;
    payload_.append(start, records.position());
    predictor_.LearnFromWholeRecord(record);
  }

  void AddFrame(bool is_return) {
    AppendRecord(payload_, FrameRecord{.id = predictor_.next_frame,
                                       .image = static_cast<uint32_t>(Get(kImages)),
                                       .offset = Get(kLargeNumbers),
                                       .is_return = is_return});
    ++predictor_.next_frame;
  }

  void AddStacks() {
    StacksRecord stacks{.first_id = predictor_.next_stack, .parent = static_cast<uint32_t>(Get(kParents))};
    stacks.frames.resize(std::min<uint64_t>(Get(kFrameCounts), columns_[kFrames].remaining()));
    for (uint32_t& frame : stacks.frames) frame = predictor_.DecodeFrame(Get(kFrames));
    predictor_.next_stack += static_cast<uint32_t>(stacks.frames.size());
    AppendRecord(payload_, stacks);
  }

  void AddSample() {
    StartHeadWithTimeAndStack();
    AddHeadAndTail(SampleRecord::kType, predictor_.sample_tail);
  }

  void AddSlice() {
    StartHeadWithTimeAndStack();
    AppendVarint(head_, Get(kLargeNumbers));
    AddHeadAndTail(SliceRecord::kType, predictor_.slice_tail);
  }

  void StartHeadWithTimeAndStack() {
    head_.clear();
    AppendVarint(head_, predictor_.DecodeTimeStep(Get(kTimeSteps)));
    AppendVarint(head_, predictor_.DecodeStack(Get(kStacks)));
  }

  void AddHeadAndTail(uint32_t record_type, const std::string& tail) {
    AppendVarint(payload_, record_type);
    AppendVarint(payload_, head_.size() + tail.size());
    payload_ += head_;
    payload_ += tail;
  }

  std::array<ByteReader, kColumnCount> columns_;
  std::string& payload_;
  Predictor predictor_;
  std::string head_;  // The fields before the tail, whose length must be known before they are written.
};

}  // namespace

Columns SplitIntoColumns(ByteReader payload) { return Splitter().Split(payload); }

bool JoinColumns(std::array<ByteReader, kColumnCount> columns, size_t size, std::string& payload) {
  payload.clear();
  return Joiner(columns, payload).Join(size);
}

}  // namespace xprof
