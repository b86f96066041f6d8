#include "host/import/recording_description.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "host/base/error.h"
#include "host/import/perf_data_format.h"

namespace xprof {
namespace {

// Its length comes first, and includes a zero and padding.
std::string ReadSizedString(ByteReader& in) {
  const auto size = in.Fixed<uint32_t>();
  return in.Take(size).CString();
}

}  // namespace

void RecordingDescription::AddEvent(ByteReader attr, ByteReader ids) {
  constexpr size_t kMostEvents = 200;
  if (events_.size() == kMostEvents) {
    throw Error(fmt::format("the recording has more than {} events", kMostEvents), "record fewer at a time");
  }
  if (attr.empty()) return;

  // The structure has grown over time, so the recording's may be shorter or longer than ours.
  RecordedEvent& event = events_.emplace_back();
  std::memcpy(static_cast<void*>(&event.attr), attr.position(),
              std::min(attr.remaining(), sizeof event.attr));
  while (ids.remaining() >= sizeof(uint64_t)) event_index_by_id_[ids.Fixed<uint64_t>()] = events_.size() - 1;
}

void RecordingDescription::AddFeature(uint64_t feature, ByteReader in) {
  switch (feature) {
    case perf_data::kBuildId:
      ReadBuildIds(in);
      break;
    case perf_data::kHostname:
      machine_.host = ReadSizedString(in);
      break;
    case perf_data::kOsRelease:
      kernel_release_ = ReadSizedString(in);
      machine_.operating_system = "Linux " + kernel_release_;
      break;
    case perf_data::kArch:
      machine_.architecture = ReadSizedString(in);
      break;
    case perf_data::kNrCpus:
      machine_.cpu_count = in.Fixed<uint32_t>();
      break;
    case perf_data::kCpuDesc:
      machine_.cpu_name = ReadSizedString(in);
      break;
    case perf_data::kCmdline:
      ReadCommand(in);
      break;
    case perf_data::kEventDesc:
      ReadEventNames(in);
      break;
    case perf_data::kDirFormat:
      throw Error("the recording is part of a directory, from 'perf record --threads'",
                  "record without --threads");
    default:
      break;
  }
}

void RecordingDescription::AddPipeRecord(const perf::RecordHeader& header, ByteReader body) {
  if (header.type == perf_data::kHeaderAttr) {
    AddEventOfPipe(body);
  } else if (header.type == perf_data::kHeaderFeature) {
    const auto feature = body.Fixed<uint64_t>();
    AddFeature(feature, body);
  } else if (header.type == perf_data::kHeaderBuildId) {
    AddBuildId(header, body);
  } else if (header.type == perf_data::kEventUpdate) {
    UpdateEvent(body);
  }
}

const RecordedEvent* RecordingDescription::EventWithId(uint64_t id) const {
  if (events_.size() == 1) return &events_.front();  // Then perf need not have recorded ids.
  const auto found = event_index_by_id_.find(id);
  return found != event_index_by_id_.end() ? &events_[found->second] : nullptr;
}

void RecordingDescription::ReadCommand(ByteReader in) {
  const auto count = in.Fixed<uint32_t>();
  for (uint32_t index = 0; index < count && !in.empty(); ++index) {
    machine_.command.push_back(ReadSizedString(in));
  }
}

// u32 nr, attr_size; struct { perf_event_attr attr; u32 nr_ids; string name; u64 ids[nr_ids]; } events[nr];
void RecordingDescription::ReadEventNames(ByteReader in) {
  const auto count = in.Fixed<uint32_t>();
  const auto attr_bytes = in.Fixed<uint32_t>();
  for (size_t index = 0; index < std::min<size_t>(count, events_.size()); ++index) {
    in.Skip(attr_bytes);
    const auto id_count = in.Fixed<uint32_t>();
    events_[index].name = ReadSizedString(in);
    in.Skip(id_count * uint64_t{sizeof(uint64_t)});
  }
}

void RecordingDescription::ReadBuildIds(ByteReader in) {
  while (!in.empty()) {
    const auto header = in.Fixed<perf::RecordHeader>();
    AddBuildId(header, in.Take(header.size - sizeof header));
  }
}

void RecordingDescription::AddBuildId(const perf::RecordHeader& header, ByteReader body) {
  const auto event = body.Fixed<perf_data::BuildIdEvent>();
  if (!body.ok()) return;

  size_t size = sizeof event.data;
  if ((header.misc & perf_data::kMiscBuildIdSize) != 0) size = std::min<size_t>(event.size, size);
  build_ids_[body.CString()] = ToHex(std::string(event.data, size));
}

// The body is a perf_event_attr, which holds its own size, and then the ids.
void RecordingDescription::AddEventOfPipe(ByteReader body) {
  constexpr uint32_t kFirstAttrBytes = 64;  // PERF_ATTR_SIZE_VER0, for which the size may be zero.
  ByteReader start = body;
  start.Skip(offsetof(perf::Attr, size));
  const uint32_t attr_bytes = std::max(start.Fixed<uint32_t>(), kFirstAttrBytes);

  const ByteReader attr = body.Take(attr_bytes);
  AddEvent(attr, /*ids=*/body);
}

void RecordingDescription::UpdateEvent(ByteReader body) {
  const auto update = body.Fixed<perf_data::EventUpdate>();
  const auto found = event_index_by_id_.find(update.id);
  if (update.type != perf_data::kEventUpdateName || found == event_index_by_id_.end()) return;
  events_[found->second].name = body.CString();
}

}  // namespace xprof
