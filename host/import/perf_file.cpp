#include "host/import/perf_file.h"

#include <zstd.h>

#include <algorithm>
#include <limits>
#include <string>
#include <string_view>

#include "host/base/error.h"
#include "host/base/handle.h"
#include "host/import/perf_data_format.h"

namespace xprof {
namespace {

// Empty if it lies outside the file, or is too large to be true.
std::string ReadFileSection(const ByteSource& file, perf_data::FileSection section) {
  constexpr uint64_t kMostSectionBytes = 64 << 20;
  return section.size <= kMostSectionBytes ? file.Read(section.offset, section.size) : "";
}

void CheckMagic(std::string_view magic) {
  if (magic == "2ELIFREP") {
    throw Error("the recording is of a big-endian machine",
                "xprof reads only little-endian ones; use 'perf report'");
  }
  if (magic != "PERFILE2") {
    throw Error("the file is no recording of perf 3.4 or later", "give -import what 'perf record' wrote");
  }
}

// Two kinds of record are followed by data that their size leaves out.
uint64_t BytesAfterRecord(const perf::RecordHeader& header, ByteReader body) {
  if (header.type == perf_data::kHeaderTracingData) return body.Fixed<uint32_t>();
  if (header.type == perf_data::kAuxTrace) return body.Fixed<uint64_t>();
  return 0;
}

// All compressed records together are one zstd stream, and a record in it may be split between two of them.
class RecordInflater {
 public:
  // False if the stream is damaged.
  bool Feed(const perf::RecordHeader& header, ByteReader body, const PerfFile::Take& take) {
    if (header.type == perf_data::kCompressed2) {
      const auto data_size = body.Fixed<uint64_t>();
      body = body.Take(data_size);
    }

    ZSTD_inBuffer input{.src = body.position(), .size = body.remaining(), .pos = 0};
    bool may_have_more = true;
    while (may_have_more) {
      char block[64 << 10];
      ZSTD_outBuffer output{.dst = block, .size = sizeof block, .pos = 0};
      const size_t status = ZSTD_decompressStream(context_.get(), &output, &input);
      if (ZSTD_isError(status) != 0) return false;

      pending_.append(block, output.pos);
      if (!TakeWholeRecords(take)) return false;
      may_have_more = output.pos == output.size || input.pos < input.size;
    }
    return true;
  }

 private:
  bool TakeWholeRecords(const PerfFile::Take& take) {
    ByteReader in(pending_);
    while (in.remaining() >= sizeof(perf::RecordHeader)) {
      const auto header = ByteReader(in).Fixed<perf::RecordHeader>();
      if (header.size < sizeof header) return false;
      if (header.size > in.remaining()) break;
      in.Skip(sizeof header);
      take(header, in.Take(header.size - sizeof header));
    }
    pending_.erase(0, pending_.size() - in.remaining());
    return true;
  }

  Handle<ZSTD_DCtx, ZSTD_freeDCtx> context_{ZSTD_createDCtx()};
  std::string pending_;
};

// Reads forward through a part of a file, in large steps.
class RecordWindow {
 public:
  RecordWindow(const ByteSource& file, uint64_t end) : file_(file), end_(end) {}

  // The bytes from there on. They are enough for the largest record, unless the part ends sooner.
  ByteReader At(uint64_t offset) {
    constexpr uint64_t kLargestRecordBytes = std::numeric_limits<decltype(perf::RecordHeader::size)>::max();
    constexpr uint64_t kWindowBytes = 1 << 20;

    const uint64_t needed_end = std::min(offset + kLargestRecordBytes, end_);
    if (needed_end > start_ + bytes_.size()) {
      start_ = offset;
      bytes_ = file_.Read(offset, std::min(kWindowBytes, end_ - offset));
    }
    ByteReader in(bytes_);
    in.Skip(offset - start_);
    return in;
  }

 private:
  const ByteSource& file_;
  const uint64_t end_;
  uint64_t start_ = 0;
  std::string bytes_;
};

}  // namespace

PerfFile::PerfFile(const ByteSource& file)
    : file_(file), data_start_(sizeof(perf_data::PipeHeader)), data_end_(file.size()) {
  // Of the bitmap of features, only the first word has any that xprof reads.
  constexpr uint64_t kHeaderBytes =
      sizeof(perf_data::PipeHeader) + sizeof(perf_data::FileHeader) + sizeof(uint64_t);
  const std::string start = file.Read(0, std::min(file.size(), kHeaderBytes));
  CheckMagic(std::string_view(start).substr(0, sizeof(perf_data::PipeHeader::magic)));

  ByteReader in(start);
  const bool is_pipe = in.Fixed<perf_data::PipeHeader>().size == sizeof(perf_data::PipeHeader);
  if (is_pipe) {
    // Damage is reported when the records are read for their samples.
    ReadRecords([this](const perf::RecordHeader& header, ByteReader body) {
      description_.AddPipeRecord(header, body);
    });
  } else {
    ReadFileHeader(in);
  }
  if (description_.events().empty()) {
    throw Error("the recording is damaged, or cut before its list of events", "record it again");
  }
}

void PerfFile::ReadFileHeader(ByteReader in) {
  const auto header = in.Fixed<perf_data::FileHeader>();
  const auto present_features = in.Fixed<uint64_t>();

  const std::string attrs = ReadFileSection(file_, header.attrs);
  ByteReader entries(attrs);
  while (header.attr_size > sizeof(perf_data::FileSection) && entries.remaining() >= header.attr_size) {
    const ByteReader attr = entries.Take(header.attr_size - sizeof(perf_data::FileSection));
    const std::string ids = ReadFileSection(file_, entries.Fixed<perf_data::FileSection>());
    description_.AddEvent(attr, ByteReader(ids));
  }

  // The size of the data is written last, so a killed perf leaves zero. Then all the rest is taken for data.
  data_start_ = std::min(header.data.offset, file_.size());
  is_cut_ = header.data.size == 0 || header.data.size > file_.size() - data_start_;
  if (is_cut_) return;
  data_end_ = data_start_ + header.data.size;
  ReadFeatures(present_features);
}

// After the data comes a table, with a section for each feature that is present.
void PerfFile::ReadFeatures(uint64_t present_features) {
  uint64_t entry_offset = data_end_;
  for (uint64_t feature = 0; feature < std::numeric_limits<uint64_t>::digits; ++feature) {
    const bool is_present = (present_features >> feature & 1) != 0;
    if (!is_present) continue;

    perf_data::FileSection section{};
    const bool has_entry = file_.ReadAt(entry_offset, &section, sizeof section);
    entry_offset += sizeof section;
    if (!has_entry || section.offset + section.size > file_.size()) is_cut_ = true;

    const std::string bytes = ReadFileSection(file_, section);
    description_.AddFeature(feature, ByteReader(bytes));
  }
}

bool PerfFile::ReadRecords(const Take& take) const {
  RecordInflater inflater;
  RecordWindow window(file_, data_end_);
  uint64_t offset = data_start_;
  while (offset < data_end_) {
    ByteReader in = window.At(offset);
    const auto header = in.Fixed<perf::RecordHeader>();
    const ByteReader body = in.Take(header.size - sizeof header);
    if (!in.ok()) return false;
    offset += header.size + std::min(BytesAfterRecord(header, body), data_end_);

    const bool is_compressed =
        header.type == perf_data::kCompressed || header.type == perf_data::kCompressed2;
    if (!is_compressed) {
      take(header, body);
    } else if (!inflater.Feed(header, body, take)) {
      return false;
    }
  }
  return true;
}

}  // namespace xprof
