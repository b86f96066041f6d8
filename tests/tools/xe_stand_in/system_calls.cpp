// The functions of the C library through which the runtime finds its GPUs and talks to them.
#include <dirent.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <string>

#include "driver.h"
#include "gpu_memory.h"
#include "stall_stream.h"
#include "stand_in.h"

namespace xe_stand_in {
namespace {

constexpr std::string_view kDeviceDirectory = "/dev/dri/by-path";
constexpr std::string_view kDevicePrefix = "/dev/dri/by-path/pci-0000:";
constexpr std::string_view kObservationSetting = "/proc/sys/dev/xe/observation_paranoid";
constexpr int kFirstBus = 3;

// By descriptor: the GPU's number plus one. The runtime keeps a device open for as long as it asks it
// anything.
std::array<std::atomic<int>, 4096> gpu_of_descriptor;

int OpenDevice(std::string_view path) {
  constexpr int kHexadecimal = 16;
  const int bus = std::stoi(std::string(path.substr(kDevicePrefix.size())), nullptr, kHexadecimal);
  const int descriptor = Memory::Instance().Open();
  gpu_of_descriptor.at(descriptor) = bus - kFirstBus + 1;
  return descriptor;
}

int OpenObservationSetting() {
  const char* text = Setting("XE_STAND_IN_STALLS") == "forbidden" ? "1\n" : "0\n";
  const int descriptor = memfd_create("xe-stand-in-setting", MFD_CLOEXEC);
  return pwrite(descriptor, text, 2, /*offset=*/0) == 2 ? descriptor : -1;
}

int Open(const char* function, const char* path, int flags, int mode) {
  if (std::string_view(path).starts_with(kDevicePrefix)) return OpenDevice(path);
  if (path == kObservationSetting) return OpenObservationSetting();
  return reinterpret_cast<int (*)(const char*, int, int)>(dlsym(RTLD_NEXT, function))(path, flags, mode);
}

int Control(int descriptor, unsigned long request, void* argument) {
  StallStream* stream = StallStream::WithDescriptor(descriptor);
  if (stream != nullptr && _IOC_TYPE(request) == _IOC_TYPE(DRM_XE_OBSERVATION_IOCTL_ENABLE)) {
    stream->SetEnabled(request == DRM_XE_OBSERVATION_IOCTL_ENABLE);
    return 0;
  }

  const bool is_for_gpu = _IOC_TYPE(request) == DRM_IOCTL_BASE && descriptor >= 0 &&
                          static_cast<size_t>(descriptor) < gpu_of_descriptor.size() &&
                          gpu_of_descriptor[descriptor] != 0;
  if (!is_for_gpu) return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));

  const int outcome =
      AnswerRequest(gpu_of_descriptor[descriptor] - 1, static_cast<uint32_t>(request), argument);
  if (outcome >= 0) return outcome;
  errno = -outcome;
  return -1;
}

DIR* OpenDirectory(const char* path) {
  const std::string in_its_place(path == kDeviceDirectory ? Setting("XE_STAND_IN_DEVICES") : path);
  return reinterpret_cast<DIR* (*)(const char*)>(dlsym(RTLD_NEXT, "opendir"))(in_its_place.c_str());
}

}  // namespace
}  // namespace xe_stand_in

// The headers declare these with other parameters, so each gets the C library's name only for the linker.
#define XE_STAND_IN_OPEN(function, name)                                        \
  extern "C" int function(const char* path, int flags, int mode) __asm__(name); \
  int function(const char* path, int flags, int mode) { return xe_stand_in::Open(name, path, flags, mode); }

XE_STAND_IN_OPEN(StandInOpen, "open")
XE_STAND_IN_OPEN(StandInOpen64, "open64")
XE_STAND_IN_OPEN(StandInCheckedOpen, "__open_2")
XE_STAND_IN_OPEN(StandInCheckedOpen64, "__open64_2")

extern "C" int StandInIoctl(int descriptor, unsigned long request, void* argument) __asm__("ioctl");
int StandInIoctl(int descriptor, unsigned long request, void* argument) {
  return xe_stand_in::Control(descriptor, request, argument);
}

extern "C" DIR* StandInOpenDirectory(const char* path) __asm__("opendir");
DIR* StandInOpenDirectory(const char* path) { return xe_stand_in::OpenDirectory(path); }
