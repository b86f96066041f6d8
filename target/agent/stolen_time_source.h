// Notes at the end of a run if a hypervisor has taken so much time that the profile's times may be off.
#pragma once

#include <string>

#include "drivers/source/data_source.h"
#include "target/record/note_sink.h"
#include "target/system/stolen_time.h"

namespace xprof {

class StolenTimeSource final : public DataSource {
 public:
  explicit StolenTimeSource(NoteSink& notes) : notes_(notes) {}

  void Start() override { at_start_ = ReadMachineTicks(); }

  void Finish() override {
    const std::string text = DescribeStolenTime(at_start_, ReadMachineTicks());
    if (!text.empty()) notes_.OnNote(Severity::kNote, text);
  }

 private:
  NoteSink& notes_;
  MachineTicks at_start_;
};

}  // namespace xprof
