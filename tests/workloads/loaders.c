// Runs plugin.c from somewhere other than a file at its path. Usage: loaders WAY PLUGIN SECONDS
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "burn.h"

// The plugin is linked with plugin_work as its entry point, and with this page size.
enum { kPageBytes = 4096, kMostSegments = 16, kRoomBytes = 1 << 20, kBundleOffset = 3 * 65536 };

typedef void (*Work)(void);

struct Plugin {
  int fd;
  Elf64_Ehdr header;
  Elf64_Phdr segments[kMostSegments];
};

static struct Plugin read_plugin(const char* path) {
  struct Plugin plugin = {.fd = open(path, O_RDONLY)};
  if (pread(plugin.fd, &plugin.header, sizeof plugin.header, 0) <= 0) err(1, "%s", path);
  if (pread(plugin.fd, plugin.segments, sizeof plugin.segments, (off_t)plugin.header.e_phoff) <= 0)
    err(1, "%s", path);
  return plugin;
}

static void append_plugin(int destination, const struct Plugin* plugin) {
  off_t offset = 0;
  if (sendfile(destination, plugin->fd, &offset, kRoomBytes) <= 0) err(1, "sendfile");
}

static int unpack(const char* path, const struct Plugin* plugin) {
  const int copy = open(path, O_CREAT | O_TRUNC | O_RDWR, 0700);
  append_plugin(copy, plugin);
  return copy;
}

static Work open_library(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == NULL) errx(1, "%s", dlerror());
  return (Work)dlsym(library, "plugin_work");
}

static char* reserve_room(void) {
  return mmap(NULL, kRoomBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static uint64_t page_start(uint64_t address) { return address / kPageBytes * kPageBytes; }

static int protection_of(const Elf64_Phdr* segment) {
  return (segment->p_flags & PF_X) != 0 ? PROT_READ | PROT_EXEC : PROT_READ;
}

static void seal(char* base, const Elf64_Phdr* segment) {
  char* start = base + page_start(segment->p_vaddr);
  char* end = base + segment->p_vaddr + segment->p_filesz;
  __builtin___clear_cache(start, end);
  if (mprotect(start, end - start, protection_of(segment)) != 0) err(1, "mprotect");
}

// As JNI loaders do.
static Work load_deleted(const struct Plugin* plugin) {
  close(unpack("unpacked.so", plugin));
  const Work work = open_library("./unpacked.so");
  unlink("unpacked.so");
  return work;
}

// As an upgrade does.
static Work load_replaced(const struct Plugin* plugin) {
  const Work work = load_deleted(plugin);
  const struct Plugin other = read_plugin("/proc/self/exe");
  close(unpack("unpacked.so", &other));
  close(other.fd);
  return work;
}

static Work load_from_memfd(const struct Plugin* plugin) {
  const int copy = memfd_create("plugin", 0);
  append_plugin(copy, plugin);
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
  const Work work = open_library(path);
  close(copy);
  return work;
}

// As Android does with the libraries in an APK.
static Work load_from_bundle(const struct Plugin* plugin) {
  const int bundle = open("bundle", O_CREAT | O_TRUNC | O_RDWR, 0700);
  lseek(bundle, kBundleOffset, SEEK_SET);
  append_plugin(bundle, plugin);
  if (ftruncate(bundle, kBundleOffset + kRoomBytes) != 0) err(1, "ftruncate");
  char* base = reserve_room();
  for (int index = 0; index < plugin->header.e_phnum; ++index) {
    const Elf64_Phdr* segment = &plugin->segments[index];
    if (segment->p_type != PT_LOAD) continue;
    const uint64_t start = page_start(segment->p_vaddr);
    const uint64_t size = segment->p_vaddr + segment->p_filesz - start;
    const off_t offset = (off_t)(kBundleOffset + page_start(segment->p_offset));
    if (mmap(base + start, size, protection_of(segment), MAP_PRIVATE | MAP_FIXED, bundle, offset) ==
        MAP_FAILED)
      err(1, "mmap");
  }
  close(bundle);
  return (Work)(base + plugin->header.e_entry);
}

// As packers and in-memory loaders do.
static Work load_into_memory(const struct Plugin* plugin) {
  char* base = reserve_room();
  for (int index = 0; index < plugin->header.e_phnum; ++index) {
    const Elf64_Phdr* segment = &plugin->segments[index];
    if (segment->p_type != PT_LOAD) continue;
    if (pread(plugin->fd, base + segment->p_vaddr, segment->p_filesz, (off_t)segment->p_offset) < 0)
      err(1, "pread");
    seal(base, segment);
  }
  return (Work)(base + plugin->header.e_entry);
}

// As programs do that put their code on huge pages.
static Work load_and_move(const struct Plugin* plugin) {
  close(unpack("unpacked.so", plugin));
  const Work work = open_library("./unpacked.so");
  char* base = (char*)work - plugin->header.e_entry;
  for (int index = 0; index < plugin->header.e_phnum; ++index) {
    const Elf64_Phdr* segment = &plugin->segments[index];
    if (segment->p_type != PT_LOAD || (segment->p_flags & PF_X) == 0) continue;
    const uint64_t start = page_start(segment->p_vaddr);
    const uint64_t size = page_start(segment->p_vaddr + segment->p_filesz + kPageBytes - 1) - start;
    char* copy = reserve_room();
    memcpy(copy, base + start, size);
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, base + start) == MAP_FAILED) err(1, "mremap");
    seal(base, segment);
  }
  return work;
}

static Work load(const char* way, const struct Plugin* plugin) {
  if (strcmp(way, "deleted") == 0) return load_deleted(plugin);
  if (strcmp(way, "replaced") == 0) return load_replaced(plugin);
  if (strcmp(way, "memfd") == 0) return load_from_memfd(plugin);
  if (strcmp(way, "bundle") == 0) return load_from_bundle(plugin);
  if (strcmp(way, "memory") == 0) return load_into_memory(plugin);
  if (strcmp(way, "moved") == 0) return load_and_move(plugin);
  errx(1, "there is no way called %s", way);
}

int main(int argc, char** argv) {
  if (argc != 4) errx(1, "usage: loaders WAY PLUGIN SECONDS");
  const struct Plugin plugin = read_plugin(argv[2]);
  const Work work = load(argv[1], &plugin);
  close(plugin.fd);
  const double until = cpu_seconds() + strtod(argv[3], NULL);
  while (cpu_seconds() < until) work();
  return 0;
}
