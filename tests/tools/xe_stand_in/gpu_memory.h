// The memory of all the GPUs: buffer objects, and the address spaces into which the runtime binds them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace xe_stand_in {

// All buffers lie in one sparse file. The runtime gets that file as its device, and maps them from it as it
// would from a real one. Any thread may use this.
class Memory {
 public:
  static Memory& Instance();

  // A new descriptor of the file.
  int Open() const;

  // A handle is never used again.
  uint32_t CreateBuffer(uint64_t size);
  void CloseBuffer(uint32_t handle);
  uint64_t FileOffsetOf(uint32_t handle);
  // Two GPUs share a buffer through a descriptor. Import() gives zero for one that is not ours.
  int Export(uint32_t handle);
  uint32_t Import(int descriptor);

  uint32_t CreateSpace();
  void BindBuffer(uint32_t space, uint64_t address, uint64_t size, uint32_t handle, uint64_t offset);
  void BindHostMemory(uint32_t space, uint64_t address, uint64_t size, char* host);
  void Unbind(uint32_t space, uint64_t address, uint64_t size);

  // Where this process has the byte. Null if nothing is bound there.
  char* Find(uint32_t space, uint64_t address);

 private:
  struct Buffer {
    ~Buffer();

    uint64_t file_offset = 0;
    uint64_t size = 0;
  };
  struct Binding {
    uint64_t size = 0;
    char* host = nullptr;
  };

  Memory();

  const int file_;
  char* mapped_file_ = nullptr;

  std::mutex mutex_;  // Guards the rest.
  uint64_t next_file_offset_;
  uint32_t last_id_ = 0;
  std::map<uint32_t, std::shared_ptr<Buffer>> buffers_;
  std::map<ino_t, std::weak_ptr<Buffer>> exported_;
  std::map<uint32_t, std::map<uint64_t, Binding>> spaces_;  // Each by address.
};

}  // namespace xe_stand_in
