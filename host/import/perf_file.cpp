#include "host/import/perf_file.h"

#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "host/base/error.h"
#include "host/base/handle.h"

namespace xprof {
namespace {

enum ToolRecord : uint8_t {
  kAttr = 64,
  kTracingData = 66,
  kBuildId = 67,
  kAuxTrace = 71,
  kEventUpdate = 78,
  kFeature = 80,
  kCompressed = 81,
  kCompressedAligned = 83
};
enum Feature : uint8_t {
  kBuildIds = 2,
  kHostName,
  kRelease,
  kArchitecture = 6,
  kCpuCount,
  kCpuName,
  kCommand = 11,
  kEventNames,
  kDirectory = 24
};

constexpr uint64_t kPipeHeaderBytes = 16;
constexpr uint64_t kMostSectionBytes = 64 << 20;
constexpr size_t kMostEvents = 200;

struct Section {
  uint64_t offset;
  uint64_t size;
};

std::string Read(const ByteSource& file, Section section) {
  return section.size <= kMostSectionBytes ? file.Read(section.offset, section.size) : "";
}

std::string SizedString(ByteReader& in) { return in.Take(in.Fixed<uint32_t>()).CString(); }

// A record may be split between two compressed ones.
class Inflater {
 public:
  bool Feed(ByteReader packed, const PerfFile::Take& take) {
    ZSTD_inBuffer input{packed.position(), packed.remaining(), 0};
    for (bool is_full = true; is_full || input.pos < input.size;) {
      char block[64 << 10];
      ZSTD_outBuffer output{block, sizeof block, 0};
      if (ZSTD_isError(ZSTD_decompressStream(context_.get(), &output, &input)) != 0) return false;
      is_full = output.pos == output.size;
      pending_.append(block, output.pos);
      ByteReader in(pending_);
      while (in.remaining() >= sizeof(perf::RecordHeader)) {
        const auto header = ByteReader(in).Fixed<perf::RecordHeader>();
        if (header.size < sizeof header) return false;
        if (header.size > in.remaining()) break;
        in.Skip(sizeof header);
        take(header, in.Take(header.size - sizeof header));
      }
      pending_.erase(0, pending_.size() - in.remaining());
    }
    return true;
  }

 private:
  Handle<ZSTD_DCtx, ZSTD_freeDCtx> context_{ZSTD_createDCtx()};
  std::string pending_;
};

}  // namespace

std::string HexOf(const std::string& bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

PerfFile::PerfFile(const ByteSource& file)
    : file_(file), data_start_(kPipeHeaderBytes), data_end_(file.size()) {
  const std::string start = file.Read(0, std::min<uint64_t>(file.size(), 104));
  ByteReader header(start);
  const std::string magic = header.Take(8).Rest();
  if (magic == "2ELIFREP")
    throw Error("the recording is of a big-endian machine",
                "xprof reads only little-endian ones; use 'perf report'");
  if (magic != "PERFILE2")
    throw Error("the file is no recording of perf 3.4 or later", "give -import what 'perf record' wrote");
  header.Fixed<uint64_t>() == kPipeHeaderBytes ? ReadPipeHeaders() : ReadFileHeader(header);
  if (events.empty())
    throw Error("the recording is damaged, or cut before its list of events", "record it again");
}

void PerfFile::ReadFileHeader(ByteReader header) {
  const auto entry_bytes = header.Fixed<uint64_t>();
  const std::string entries = Read(file_, header.Fixed<Section>());
  for (ByteReader in(entries); entry_bytes > sizeof(Section) && in.remaining() >= entry_bytes;) {
    const ByteReader attr = in.Take(entry_bytes - sizeof(Section));
    const std::string ids = Read(file_, in.Fixed<Section>());
    AddEvent(attr, ByteReader(ids));
  }
  const auto data = header.Fixed<Section>();
  header.Skip(sizeof(Section));
  data_start_ = std::min(data.offset, file_.size());
  // The size is written last, so a killed perf leaves zero.
  is_cut = data.size == 0 || data.size > file_.size() - data_start_;
  if (is_cut) return;
  data_end_ = data_start_ + data.size;
  const auto features = header.Fixed<uint64_t>();
  for (uint64_t feature = 0, entry = data_end_; feature < 64; ++feature) {
    if ((features >> feature & 1) == 0) continue;
    Section section{};
    is_cut |= !file_.ReadAt(entry, &section, sizeof section) || section.offset + section.size > file_.size();
    entry += sizeof section;
    const std::string bytes = Read(file_, section);
    ReadFeature(feature, ByteReader(bytes));
  }
}

void PerfFile::ReadPipeHeaders() {
  ReadRecords([this](const perf::RecordHeader& header, ByteReader body) {
    constexpr uint64_t kNameUpdate = 2;
    if (header.type == kAttr) {
      ByteReader size = body;
      size.Skip(4);
      const ByteReader attr = body.Take(std::max<uint32_t>(size.Fixed<uint32_t>(), 64));
      AddEvent(attr, body);
    } else if (header.type == kFeature) {
      const auto feature = body.Fixed<uint64_t>();
      ReadFeature(feature, body);
    } else if (header.type == kBuildId) {
      AddBuildId(header.misc, body);
    } else if (header.type == kEventUpdate && body.Fixed<uint64_t>() == kNameUpdate) {
      const auto found = event_by_id_.find(body.Fixed<uint64_t>());
      if (found != event_by_id_.end()) events[found->second].name = body.CString();
    }
  });
}

void PerfFile::AddEvent(ByteReader attr, ByteReader ids) {
  if (events.size() == kMostEvents)
    throw Error("the recording has more than 200 events", "record fewer at a time");
  if (attr.empty()) return;
  std::memcpy(static_cast<void*>(&events.emplace_back().attr), attr.position(),
              std::min(attr.remaining(), sizeof(perf::Attr)));
  while (ids.remaining() >= 8) event_by_id_[ids.Fixed<uint64_t>()] = events.size() - 1;
}

void PerfFile::ReadFeature(uint64_t feature, ByteReader in) {
  if (feature == kDirectory)
    throw Error("the recording is part of a directory, from 'perf record --threads'",
                "record without --threads");
  if (feature == kHostName) machine.host = SizedString(in);
  if (feature == kRelease) machine.operating_system = "Linux " + (kernel_release = SizedString(in));
  if (feature == kArchitecture) machine.architecture = SizedString(in);
  if (feature == kCpuName) machine.cpu_name = SizedString(in);
  if (feature == kCpuCount) machine.cpu_count = in.Fixed<uint32_t>();
  if (feature == kEventNames) ReadEventNames(in);
  for (auto count = feature == kCommand ? in.Fixed<uint32_t>() : 0; count > 0 && !in.empty(); --count)
    machine.command.push_back(SizedString(in));
  while (feature == kBuildIds && !in.empty()) {
    const auto header = in.Fixed<perf::RecordHeader>();
    AddBuildId(header.misc, in.Take(header.size - sizeof header));
  }
}

void PerfFile::ReadEventNames(ByteReader in) {
  const auto count = in.Fixed<uint32_t>();
  const auto attr_bytes = in.Fixed<uint32_t>();
  for (size_t index = 0; index < std::min<size_t>(count, events.size()); ++index) {
    in.Skip(attr_bytes);
    const auto id_count = in.Fixed<uint32_t>();
    events[index].name = SizedString(in);
    in.Skip(8 * uint64_t{id_count});
  }
}

void PerfFile::AddBuildId(uint16_t misc, ByteReader body) {
  constexpr uint16_t kHasSize = 1 << 15;
  body.Skip(4);
  const std::string id = body.Take(24).Rest();
  if (body.ok())
    build_ids[body.CString()] =
        HexOf(id.substr(0, (misc & kHasSize) != 0 ? std::min<uint8_t>(id[20], 20) : 20));
}

const RecordedEvent* PerfFile::EventOf(uint64_t id) const {
  const auto found = event_by_id_.find(id);
  return found != event_by_id_.end() ? &events[found->second] : events.size() == 1 ? events.data() : nullptr;
}

bool PerfFile::ReadRecords(const Take& take) const {
  constexpr uint64_t kWindowBytes = 1 << 20;
  Inflater inflater;
  std::string window;
  for (uint64_t offset = data_start_, window_start = offset; offset < data_end_;) {
    if (offset + UINT16_MAX > window_start + window.size() && window_start + window.size() < data_end_) {
      window_start = offset;
      window = file_.Read(offset, std::min(kWindowBytes, data_end_ - offset));
    }
    ByteReader in(window);
    in.Skip(offset - window_start);
    const auto header = in.Fixed<perf::RecordHeader>();
    ByteReader body = in.Take(header.size - sizeof header);
    if (!in.ok()) return false;
    offset += header.size;
    // These two are followed by data that their size leaves out.
    if (header.type == kTracingData) offset += std::min<uint64_t>(body.Fixed<uint32_t>(), data_end_);
    if (header.type == kAuxTrace) offset += std::min(body.Fixed<uint64_t>(), data_end_);
    if (header.type == kCompressedAligned) body = body.Take(body.Fixed<uint64_t>());
    if (header.type != kCompressed && header.type != kCompressedAligned) {
      take(header, body);
    } else if (!inflater.Feed(body, take)) {
      return false;
    }
  }
  return true;
}

}  // namespace xprof
