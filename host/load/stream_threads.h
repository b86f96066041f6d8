// Loads the processes and threads of one stream.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

// An id that is used before its definition, which may have been in a damaged chunk, gets a stand-in named
// [Unknown]. A later definition fills that in.
class StreamThreads {
 public:
  StreamThreads(Profile& profile, uint32_t stream) : profile_(profile), stream_(stream) {}

  void Take(const ProcessRecord& record);
  void Take(const ThreadRecord& record);
  void Take(const ThreadNameRecord& record);

  // The profile's thread for a thread id of this stream.
  uint32_t ThreadOf(uint32_t id);
  // Once the stream is read: gives each thread the last name that the app gave it during its life.
  void ApplyNamesFromApp();

 private:
  uint32_t ProcessOf(uint32_t id);
  uint32_t AddThread(uint32_t id, uint32_t process);

  Profile& profile_;
  const uint32_t stream_;
  std::unordered_map<uint32_t, uint32_t> processes_;
  std::unordered_map<uint32_t, uint32_t> threads_;
  std::map<uint32_t, std::vector<ThreadNameRecord>> names_by_tid_;
};

}  // namespace xprof
