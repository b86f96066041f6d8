#include "host/remote/library_search.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "host/remote/agent_file.h"
#include "target/arch/arch.h"
#include "target/base/text.h"
#include "tests/unit/host/base/scratch_directory.h"
#include "tests/unit/host/base/thrown_error.h"
#include "tests/unit/host/symbols/made_elf.h"

namespace xprof {
namespace {

// This very program is the one that is uploaded. It needs the C library.
class UploadedLibraries : public testing::Test {
 protected:
  static constexpr const char* kProgram = "/proc/self/exe";

  // Any binary of this machine will do as the library.
  fs::path PlaceLibrary(const fs::path& name) const {
    fs::path path = scratch_ / name;
    fs::create_directories(path.parent_path());
    fs::create_symlink(kProgram, path);
    return path;
  }

  LibrarySearch SearchFor(const std::string& architecture) const {
    LibrarySearch search(architecture, {.binaries = {scratch_ / "search"}, .sysroot = scratch_ / "root"});
    search.AddDependenciesOf(*FileSource::Open(kProgram), kProgram);
    return search;
  }

  const ScratchDirectory scratch_;
};

TEST_F(UploadedLibraries, TheSearchDirectoriesComeBeforeTheSysroot) {
  const fs::path in_sysroot = PlaceLibrary("root/usr/lib64/libc.so.6");
  EXPECT_EQ(SearchFor(HostArchitecture()).TakeLibrary("libc.so.6"), in_sysroot);
  const fs::path searched = PlaceLibrary("search/libc.so.6");
  EXPECT_EQ(SearchFor(HostArchitecture()).TakeLibrary("libc.so.6"), searched);
}

TEST_F(UploadedLibraries, ATargetGetsOnlyWhatIsNeededAndOnlyOnce) {
  PlaceLibrary("search/libc.so.6");
  PlaceLibrary("search/libprivate.so");
  LibrarySearch search = SearchFor(HostArchitecture());
  EXPECT_FALSE(search.TakeLibrary("libprivate.so"));
  EXPECT_TRUE(search.TakeLibrary("libc.so.6"));
  search.AddDependenciesOf(*FileSource::Open(kProgram), kProgram);
  EXPECT_FALSE(search.TakeLibrary("libc.so.6"));
}

TEST_F(UploadedLibraries, ABuildForAnotherMachineIsPassedOver) {
  PlaceLibrary("search/libc.so.6");
  EXPECT_FALSE(SearchFor("k1om").TakeLibrary("libc.so.6"));
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs.
TEST_F(UploadedLibraries, TheLibrariesForTheCardAreSentUnaskedUnlessTheyAreASystems) {
  MadeElf elf(FindMachineKind("k1om")->elf_machine);
  scratch_.Write("host/libiomp5.so", MadeElf(EM_X86_64).Bytes());
  const fs::path in_sink = scratch_.Write("sink/libiomp5.so", elf.Bytes());
  scratch_.Write("mic/libiomp5.so", elf.Bytes());
  const fs::path in_mic = scratch_.Write("mic/libmkl.so", elf.Bytes());
  const fs::path c_library = scratch_.Write("system/libc.so.6", elf.Bytes());
  for (const char* name : {"libc.so.6", "libiomp5.so", "libmkl.so"}) elf.AddDynamicString(DT_NEEDED, name);
  const fs::path program = scratch_.Write("program", elf.Bytes());

  const std::string sink_path = Join({scratch_ / "host", "", scratch_ / "sink", scratch_ / "system"}, ":");
  setenv("SINK_LD_LIBRARY_PATH", sink_path.c_str(), 1);
  setenv("MIC_LD_LIBRARY_PATH", (scratch_ / "mic").c_str(), 1);
  LibrarySearch search("k1om", {});
  unsetenv("SINK_LD_LIBRARY_PATH");
  unsetenv("MIC_LD_LIBRARY_PATH");

  search.AddDependenciesOf(*FileSource::Open(program), program);
  EXPECT_EQ(search.TakeDeclaredLibrary(), in_sink);
  EXPECT_EQ(search.TakeDeclaredLibrary(), in_mic);
  EXPECT_FALSE(search.TakeDeclaredLibrary());
  EXPECT_EQ(search.TakeLibrary("libc.so.6"), c_library);
}
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(UploadedLibraries, TheRunPathStartsAtTheProgramsOwnDirectory) {
  MadeElf elf(EM_X86_64);
  const fs::path library = scratch_.Write("app/lib/libown.so", elf.Bytes());
  elf.AddDynamicString(DT_NEEDED, "libown.so");
  elf.AddDynamicString(DT_RUNPATH, "/gone:$ORIGIN/lib");
  const fs::path program = scratch_.Write("app/program", elf.Bytes());

  LibrarySearch search("x86_64", {});
  search.AddDependenciesOf(*FileSource::Open(program), program);
  EXPECT_EQ(search.TakeLibrary("libown.so"), fs::canonical(library));
}

TEST(AgentFiles, AnUnsupportedTargetIsToldWhichAreSupported) {
  const Error error = ErrorThrownBy([] { AgentFile::Load("vax"); });
  EXPECT_TRUE(error.remedy().starts_with("use an x86_64, aarch64")) << error.remedy();
}

}  // namespace
}  // namespace xprof
