#include "host/export/trace_events.h"

#include <fmt/format.h>

#include "host/base/escape.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

// Readers take a thread that has its process's id for the main one, so the two kinds of id stay apart.
constexpr uint32_t kFirstTraceTid = 1000000;

// The format's unit, with every nanosecond kept.
std::string AsMicroseconds(uint64_t ns) {
  return fmt::format("{}.{:03}", ns / kMicrosecond, ns % kMicrosecond);
}

std::string CategoryMember(const std::string& category) { return R"("cat": )" + JsonString(category); }

}  // namespace

TraceEventWriter::TraceEventWriter(Output& out) : out_(out) {
  out_.Write(R"({"displayTimeUnit": "ms", "traceEvents": [)");
}

TraceTrackId TraceEventWriter::AddTrack(const std::string& process, const std::string& name) {
  const auto [entry, is_new_process] = pid_of_process_.try_emplace(process, pid_of_process_.size() + 1);
  const TraceTrackId track{.pid = entry->second, .tid = kFirstTraceTid + track_count_};
  ++track_count_;
  if (is_new_process) NameEvent(track, "process_name", process);
  NameEvent(track, "thread_name", name);
  return track;
}

void TraceEventWriter::Slice(TraceTrackId track, const std::string& name, const std::string& category,
                             uint64_t start_ns, uint64_t length_ns) {
  Event(Phase::kComplete, track, name, start_ns,
        fmt::format(R"("dur": {}, {})", AsMicroseconds(length_ns), CategoryMember(category)));
}

void TraceEventWriter::BeginSlice(TraceTrackId track, const std::string& name, const std::string& category,
                                  uint64_t time_ns) {
  Event(Phase::kBegin, track, name, time_ns, CategoryMember(category));
}

void TraceEventWriter::EndSlice(TraceTrackId track, const std::string& name, const std::string& category,
                                uint64_t time_ns) {
  Event(Phase::kEnd, track, name, time_ns, CategoryMember(category));
}

void TraceEventWriter::Instant(TraceTrackId track, const std::string& name, const std::string& category,
                               uint64_t time_ns, uint64_t weight) {
  Event(Phase::kInstant, track, name, time_ns,
        fmt::format(R"({}, "args": {{"weight": {}}})", CategoryMember(category), weight));
}

void TraceEventWriter::Counter(TraceTrackId track, const std::string& name, uint64_t time_ns, double value) {
  Event(Phase::kCounter, track, name, time_ns, fmt::format(R"("args": {{"value": {}}})", value));
}

void TraceEventWriter::LaunchArrow(uint64_t id, TraceTrackId from, uint64_t from_ns, TraceTrackId to,
                                   uint64_t to_ns) {
  // The binding point "e" ties each end to the slice that encloses it.
  const std::string members = fmt::format(R"("cat": "launch", "id": {}, "bp": "e")", id);
  Event(Phase::kFlowStart, from, "launch", from_ns, members);
  Event(Phase::kFlowFinish, to, "launch", to_ns, members);
}

void TraceEventWriter::Finish(const std::vector<std::string>& findings) {
  out_.Write("\n], \"otherData\": {");
  for (size_t index = 0; index < findings.size(); ++index) {
    if (index > 0) out_.Write(", ");
    out_.Write(fmt::format(R"("finding {}": {})", index + 1, JsonString(findings[index])));
  }
  out_.Write("}}\n");
}

void TraceEventWriter::Event(Phase phase, TraceTrackId track, const std::string& name, uint64_t time_ns,
                             const std::string& members) {
  out_.Write(separator_);
  separator_ = ",\n";
  out_.Write(fmt::format(R"({{"ph": "{}", "name": {}, "pid": {}, "tid": {}, "ts": {}, {}}})",
                         static_cast<char>(phase), JsonString(name), track.pid, track.tid,
                         AsMicroseconds(time_ns), members));
}

void TraceEventWriter::NameEvent(TraceTrackId track, const char* what, const std::string& name) {
  Event(Phase::kMetadata, track, what, /*time_ns=*/0, R"("args": {"name": )" + JsonString(name) + "}");
}

}  // namespace xprof
