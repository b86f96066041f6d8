#include "host/result/chunk_columns.h"

#include "target/format/records.h"

namespace xprof {
namespace {

enum Column : uint8_t {
  kTypes,
  kOthers,
  kImages,
  kOffsets,
  kParents,
  kLengths,
  kFrames,
  kTimes,
  kStacks,
  kRests
};

// What kTypes holds for each record.
enum Shape : uint8_t { kWhole, kNextFrame, kNextReturn, kNextStacks, kSameSample, kOtherSample };

uint64_t Zigzag(uint64_t value) { return value << 1 ^ (0 - (value >> 63)); }
uint64_t Unzigzag(uint64_t value) { return value >> 1 ^ (0 - (value & 1)); }

// What both directions know from the records before.
struct Expectation {
  uint32_t next_frame = 0;
  uint32_t next_unused_frame = 0;
  uint32_t next_stack = 0;
  uint64_t step_us = 0;
  std::string rest;  // The last sample's fields after its stack.

  void Learn(const RecordView& view) {
    if (FrameRecord frame; view.As(frame)) next_frame = (next_unused_frame = frame.id) + 1;
    if (StacksRecord stacks; view.As(stacks))
      next_stack = stacks.first_id + static_cast<uint32_t>(stacks.frames.size());
  }
};

class Splitter {
 public:
  Columns Run(ByteReader payload) {
    const char* start = payload.position();
    for (RecordView view; NextRecord(payload, view); start = payload.position()) {
      if (AddFrame(view) || AddStacks(view) || AddSample(view)) continue;
      Put(kTypes, kWhole);
      columns_[kOthers].append(start, payload.position());
      expected_.Learn(view);
    }
    return std::move(columns_);
  }

 private:
  void Put(Column column, uint64_t value) { AppendVarint(columns_[column], value); }

  bool AddFrame(const RecordView& view) {
    FrameRecord frame;
    if (!view.As(frame) || frame.id != expected_.next_frame) return false;
    ++expected_.next_frame;
    Put(kTypes, frame.is_return ? kNextReturn : kNextFrame);
    Put(kImages, frame.image);
    Put(kOffsets, frame.offset);
    return true;
  }

  bool AddStacks(const RecordView& view) {
    StacksRecord stacks;
    if (!view.As(stacks) || stacks.first_id != expected_.next_stack) return false;
    expected_.next_stack += static_cast<uint32_t>(stacks.frames.size());
    Put(kTypes, kNextStacks);
    Put(kParents, stacks.parent);
    Put(kLengths, stacks.frames.size());
    for (const uint32_t frame : stacks.frames) {
      Put(kFrames, frame == expected_.next_unused_frame ? 0 : uint64_t{frame} + 1);
      if (frame >= expected_.next_unused_frame) expected_.next_unused_frame = frame + 1;
    }
    return true;
  }

  bool AddSample(RecordView view) {
    if (view.type != SampleRecord::kType) return false;
    const uint64_t step = view.fields.Varint();
    const uint64_t stack = view.fields.Varint();
    const std::string rest = view.fields.Rest();
    Put(kTypes, rest == expected_.rest ? kSameSample : kOtherSample);
    Put(kTimes, step % 2000 == 0 ? 2 * Zigzag(step / 2000 - std::exchange(expected_.step_us, step / 2000))
                                 : 2 * step + 1);
    Put(kStacks, stack + 1 == expected_.next_stack ? 0 : stack + 1);
    if (rest != expected_.rest) FieldWriter(columns_[kRests]).Put(expected_.rest = rest);
    return true;
  }

  Columns columns_;
  Expectation expected_;
};

class Joiner {
 public:
  Joiner(const std::array<ByteReader, kColumnCount>& columns, std::string& out)
      : columns_(columns), out_(out) {}

  bool Run(size_t size) {
    while (!columns_[kTypes].empty() && out_.size() < size) {
      const uint64_t shape = Get(kTypes);
      shape == kWhole        ? AddWhole()
      : shape == kNextStacks ? AddStacks()
      : shape < kNextStacks  ? AddFrame(shape == kNextReturn)
                             : AddSample(shape == kSameSample);
    }
    return out_.size() == size;
  }

 private:
  uint64_t Get(Column column) { return columns_[column].Varint(); }

  void AddWhole() {
    const char* start = columns_[kOthers].position();
    RecordView view;
    if (!NextRecord(columns_[kOthers], view)) return;
    out_.append(start, columns_[kOthers].position());
    expected_.Learn(view);
  }

  void AddFrame(bool is_return) {
    AppendRecord(out_, FrameRecord{expected_.next_frame++, static_cast<uint32_t>(Get(kImages)), Get(kOffsets),
                                   is_return});
  }

  void AddStacks() {
    StacksRecord stacks{expected_.next_stack, static_cast<uint32_t>(Get(kParents))};
    stacks.frames.resize(std::min<uint64_t>(Get(kLengths), columns_[kFrames].remaining()));
    for (uint32_t& frame : stacks.frames) {
      const uint64_t code = Get(kFrames);
      frame = code == 0 ? expected_.next_unused_frame : static_cast<uint32_t>(code - 1);
      if (frame >= expected_.next_unused_frame) expected_.next_unused_frame = frame + 1;
    }
    expected_.next_stack += static_cast<uint32_t>(stacks.frames.size());
    AppendRecord(out_, stacks);
  }

  void AddSample(bool is_same) {
    if (!is_same) expected_.rest = columns_[kRests].Take(Get(kRests)).Rest();
    const uint64_t time = Get(kTimes);
    const uint64_t stack = Get(kStacks);
    head_.clear();
    AppendVarint(head_, time % 2 == 0 ? 2000 * (expected_.step_us += Unzigzag(time / 2)) : time / 2);
    AppendVarint(head_, (stack == 0 ? expected_.next_stack : stack) - 1);
    AppendVarint(out_, SampleRecord::kType);
    AppendVarint(out_, head_.size() + expected_.rest.size());
    out_.append(head_).append(expected_.rest);
  }

  std::array<ByteReader, kColumnCount> columns_;
  std::string& out_;
  Expectation expected_;
  std::string head_;
};

}  // namespace

Columns SplitIntoColumns(ByteReader payload) { return Splitter().Run(payload); }

bool JoinColumns(std::array<ByteReader, kColumnCount> columns, size_t size, std::string& payload) {
  payload.clear();
  return Joiner(columns, payload).Run(size);
}

}  // namespace xprof
