#include "gpu_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace xe_stand_in {
namespace {

constexpr uint64_t kFileBytes = uint64_t{256} << 30;
constexpr uint64_t kBufferAlignment = 65536;

// The upper bits of an address only repeat bit 47.
uint64_t WithoutSignExtension(uint64_t address) { return address & ((uint64_t{1} << 48) - 1); }

ino_t InodeOf(int descriptor) {
  struct stat status {};
  fstat(descriptor, &status);
  return status.st_ino;
}

}  // namespace

// It is never destroyed, since the GPUs' threads run on while the app exits.
Memory& Memory::Instance() {
  static auto* memory = new Memory();
  return *memory;
}

// The start of the file is left for the page through which the runtime orders its writes to the bus.
Memory::Memory() : file_(memfd_create("xe-stand-in", MFD_CLOEXEC)), next_file_offset_(kBufferAlignment) {
  if (ftruncate(file_, kFileBytes) != 0) std::abort();
  void* mapping = mmap(nullptr, kFileBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file_, 0);
  if (mapping == MAP_FAILED) std::abort();
  mapped_file_ = static_cast<char*>(mapping);
}

Memory::Buffer::~Buffer() {
  fallocate(Instance().file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(file_offset),
            static_cast<off_t>(size));
}

int Memory::Open() const { return fcntl(file_, F_DUPFD_CLOEXEC, 0); }

uint32_t Memory::CreateBuffer(uint64_t size) {
  const std::scoped_lock lock(mutex_);
  auto buffer = std::make_shared<Buffer>();
  buffer->file_offset = next_file_offset_;
  buffer->size = size;
  next_file_offset_ += (size + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment;
  buffers_[++last_id_] = buffer;
  return last_id_;
}

void Memory::CloseBuffer(uint32_t handle) {
  const std::scoped_lock lock(mutex_);
  buffers_.erase(handle);
}

uint64_t Memory::FileOffsetOf(uint32_t handle) {
  const std::scoped_lock lock(mutex_);
  const auto found = buffers_.find(handle);
  return found != buffers_.end() ? found->second->file_offset : 0;
}

// The runtime learns the buffer's size by seeking to the descriptor's end.
int Memory::Export(uint32_t handle) {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Buffer>& buffer = buffers_.at(handle);
  const int descriptor = memfd_create("xe-stand-in-export", MFD_CLOEXEC);
  if (ftruncate(descriptor, static_cast<off_t>(buffer->size)) != 0) std::abort();
  exported_[InodeOf(descriptor)] = buffer;
  return descriptor;
}

uint32_t Memory::Import(int descriptor) {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Buffer> buffer = exported_[InodeOf(descriptor)].lock();
  if (buffer == nullptr) return 0;
  buffers_[++last_id_] = buffer;
  return last_id_;
}

uint32_t Memory::CreateSpace() {
  const std::scoped_lock lock(mutex_);
  return ++last_id_;
}

void Memory::BindBuffer(uint32_t space, uint64_t address, uint64_t size, uint32_t handle, uint64_t offset) {
  BindHostMemory(space, address, size, mapped_file_ + FileOffsetOf(handle) + offset);
}

void Memory::BindHostMemory(uint32_t space, uint64_t address, uint64_t size, char* host) {
  const std::scoped_lock lock(mutex_);
  spaces_[space][WithoutSignExtension(address)] = {size, host};
}

void Memory::Unbind(uint32_t space, uint64_t address, uint64_t size) {
  const std::scoped_lock lock(mutex_);
  std::map<uint64_t, Binding>& bindings = spaces_[space];
  const uint64_t start = WithoutSignExtension(address);
  bindings.erase(bindings.lower_bound(start), bindings.lower_bound(start + size));
}

char* Memory::Find(uint32_t space, uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const std::map<uint64_t, Binding>& bindings = spaces_[space];
  const uint64_t wanted = WithoutSignExtension(address);
  auto binding = bindings.upper_bound(wanted);
  if (binding == bindings.begin()) return nullptr;

  --binding;
  const uint64_t offset = wanted - binding->first;
  return offset < binding->second.size ? binding->second.host + offset : nullptr;
}

}  // namespace xe_stand_in
