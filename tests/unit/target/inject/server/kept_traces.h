// A TraceSink that keeps what it is given, for tests to look at.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "target/record/trace_sink.h"

namespace xprof {

// The id of a metric, a track or a named image is its index plus one.
struct KeptTraces final : TraceSink {
  struct KeptSlice {
    uint64_t start_ns;
    TaskId thread;
    TracedSite site;
    SliceRecord record;
  };

  MetricRole RoleOf(const KeptSlice& slice) const { return roles.at(slice.record.metric - 1); }

  uint32_t AddMetric(MetricRole role) override {
    const auto known = std::ranges::find(roles, role);
    if (known != roles.end() && role != MetricRole::kGpuStallReason) return known - roles.begin() + 1;
    roles.push_back(role);
    return roles.size();
  }
  uint32_t AddTrack(TrackRecord track) override {
    tracks.push_back(track);
    return tracks.size();
  }
  Frame NamedFrame(const std::string& module, const std::string& function) override {
    named_images.push_back(module + " " + function);
    return {.image = static_cast<uint32_t>(named_images.size())};
  }
  AddressSpace SpaceOf(TaskId /*task*/, const std::vector<Mapping>& /*mappings*/) override {
    ++mapping_reads;
    return space;
  }
  void AddSlice(uint64_t start_ns, TaskId task, TracedSite& site, SliceRecord slice) override {
    slices.push_back({start_ns, task, site, slice});
  }
  void AddSource(const SourceRecord& source) override { sources.push_back(source); }
  void OnTopicalNote(const NoteRecord& note) override { notes.push_back(note.text); }

  uint32_t AddStallReason(const std::string& /*reason*/) override {
    return AddMetric(MetricRole::kGpuStallReason);
  }
  uint32_t AddDeviceModule(uint64_t /*time_ns*/, std::string elf) override {
    return NamedFrame("module", elf).image;
  }
  void AddSample(uint64_t /*time_ns*/, TaskId /*task*/, TracedSite& site, SampleRecord sample) override {
    samples.emplace_back(site.frames.at(0), sample);
  }
  void AddCounter(uint64_t /*time_ns*/, CounterRecord counter) override { counters.push_back(counter); }

  void AddTrialBuild(const TrialBuildRecord&) override { ADD_FAILURE() << "a trial build"; }
  void AddThreadName(const ThreadNameRecord&) override { ADD_FAILURE() << "a thread's name"; }
  void AddGeneratedFunction(const GeneratedFunctionRecord&) override { ADD_FAILURE() << "a function"; }

  AddressSpace space;  // Of every process.
  int mapping_reads = 0;
  std::vector<MetricRole> roles;
  std::vector<TrackRecord> tracks;
  std::vector<std::string> named_images;
  std::vector<KeptSlice> slices;
  std::vector<std::pair<Frame, SampleRecord>> samples;
  std::vector<CounterRecord> counters;
  std::vector<SourceRecord> sources;
  std::vector<std::string> notes;
};

}  // namespace xprof
