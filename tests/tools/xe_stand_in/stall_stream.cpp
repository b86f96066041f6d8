#include "stall_stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cinttypes>

#include "driver.h"
#include "stand_in.h"

namespace xe_stand_in {
namespace {

// A record has 29 bits of address, in units of 8 bytes. Then comes a byte for each reason, in this order, and
// one for the active samples.
constexpr unsigned kAddressBits = 29;
constexpr uint32_t kBytesPerAddressUnit = 8;
constexpr std::array kReasons = {"PSDep", "Other", "Control", "Pipe",      "Send",
                                 "Dist",  "Sbid",  "Sync",    "InstrFetch"};
constexpr size_t kScoreboard = 6;

std::array<StallStream, kMostGpus> streams;

}  // namespace

StallStream& StallStream::Of(int gpu) {
  streams.at(gpu).gpu_ = gpu;
  return streams.at(gpu);
}

StallStream* StallStream::WithDescriptor(int descriptor) {
  for (StallStream& stream : streams) {
    if (descriptor >= 0 && stream.read_end_ == descriptor) return &stream;
  }
  return nullptr;
}

int StallStream::Open() {
  constexpr int kBufferBytes = 1 << 20;
  if (Setting("XE_STAND_IN_STALLS") == "forbidden") return -EACCES;
  if (is_enabled_) return -EBUSY;

  int ends[2];
  if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) != 0) return -errno;
  fcntl(ends[1], F_SETPIPE_SZ, kBufferBytes);
  fcntl(ends[0], F_DUPFD_CLOEXEC, 0);  // So that a write after the runtime's close raises no SIGPIPE.
  write_end_ = ends[1];
  read_end_ = ends[0];
  return ends[0];
}

void StallStream::Sample(uint32_t address, uint64_t group_count) {
  const uint32_t unit = address / kBytesPerAddressUnit;
  const size_t reason = (unit + group_count) % kReasons.size();
  const unsigned active = 1 + unit % 3;
  // One reason has to lead.
  const unsigned stalled = (reason == kScoreboard ? 100 : 2) + unit % 5;

  std::array<unsigned __int128, kRecordBytes / sizeof(unsigned __int128)> record{};
  record[0] = unit;
  record[0] |= static_cast<unsigned __int128>(stalled) << (kAddressBits + 8 * reason);
  record[0] |= static_cast<unsigned __int128>(active) << (kAddressBits + 8 * kReasons.size());
  Log("stall %d %" PRIu64 " %" PRIu32 " %u %s %u\n", gpu_, group_count, address, active, kReasons[reason],
      stalled);
  // A record that finds the pipe full is in the log all the same, since a reader that is too slow has lost
  // it.
  [[maybe_unused]] const ssize_t written = write(write_end_, record.data(), kRecordBytes);
}

}  // namespace xe_stand_in
