// perf recordings that a test writes by hand, after perf.data-file-format.txt and perf_event_open(2).
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "drivers/perf_format/perf_abi.h"
#include "target/base/bytes.h"

namespace xprof::made_recording {

inline std::string Words(std::initializer_list<uint64_t> words) {
  std::string bytes;
  for (const uint64_t word : words) AppendFixed(bytes, word);
  return bytes;
}

inline uint64_t Pair(uint32_t first, uint32_t second) { return uint64_t{second} << 32 | first; }

inline std::string Record(uint32_t type, const std::string& body, uint16_t misc = 0) {
  std::string bytes;
  AppendFixed(bytes, perf::RecordHeader{type, misc, static_cast<uint16_t>(8 + body.size())});
  return bytes + body;
}

inline std::string SizedString(const std::string& text) {
  std::string bytes;
  AppendFixed(bytes, static_cast<uint32_t>(text.size() + 1));
  return bytes + text + '\0';
}

inline std::string AttrBytes(const perf::Attr& attr) {
  std::string bytes;
  AppendFixed(bytes, attr);
  return bytes;
}

// Event number N, from zero, has the id 100 + N.
inline std::string Pipe(const std::vector<perf::Attr>& events, const std::string& records) {
  std::string pipe = "PERFILE2" + Words({16});
  for (size_t index = 0; index < events.size(); ++index) {
    pipe += Record(/*PERF_RECORD_HEADER_ATTR*/ 64, AttrBytes(events[index]) + Words({100 + index}));
  }
  return pipe + records;
}

inline std::string FeatureRecord(uint64_t feature, const std::string& bytes) {
  return Record(/*PERF_RECORD_HEADER_FEATURE*/ 80, Words({feature}) + bytes);
}

inline std::string EventNameRecord(uint64_t id, const std::string& name) {
  return Record(/*PERF_RECORD_EVENT_UPDATE*/ 78, Words({2, id}) + name + '\0');
}

// The file form, with one event.
inline std::string File(const perf::Attr& event, const std::string& records,
                        const std::map<unsigned, std::string>& features = {}) {
  constexpr uint64_t kHeaderBytes = 104;
  const std::string attrs = AttrBytes(event) + Words({0, 0});
  const uint64_t data_offset = kHeaderBytes + attrs.size();

  uint64_t present = 0;
  std::string table;
  std::string sections;
  for (const auto& [feature, bytes] : features) {
    present |= uint64_t{1} << feature;
    table += Words({data_offset + records.size() + 16 * features.size() + sections.size(), bytes.size()});
    sections += bytes;
  }
  const std::string header = "PERFILE2" + Words({kHeaderBytes, attrs.size(), kHeaderBytes, attrs.size(),
                                                 data_offset, records.size(), 0, 0, present, 0, 0, 0});
  return header + attrs + records + table + sections;
}

}  // namespace xprof::made_recording
