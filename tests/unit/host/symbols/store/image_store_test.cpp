#include "host/symbols/store/image_store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "host/symbols/resolver.h"
#include "target/elf/identity.h"
#include "tests/unit/host/base/scratch_directory.h"
#include "tests/unit/host/symbols/made_elf.h"

namespace xprof {
namespace {

using testing::HasSubstr;

// NOLINTBEGIN(concurrency-mt-unsafe): these tests have one thread.
class StoredImages : public testing::Test {
 protected:
  // The store takes the place of its cache from the environment.
  StoredImages() {
    const std::string usual_cache = Environment("XDG_CACHE_HOME");
    setenv("XDG_CACHE_HOME", (scratch_ / "cache").c_str(), /*replace=*/1);
    store_ = std::make_unique<ImageStore>(SearchPaths{.binaries = {scratch_ / "search"}});
    setenv("XDG_CACHE_HOME", usual_cache.c_str(), /*replace=*/1);
  }

  // The record of a binary with these bytes, at a path that the host does not have.
  ImageRecord ImageOf(const std::string& bytes, ImageKind kind = ImageKind::kFile) const {
    return {.kind = kind,
            .path = scratch_ / "target/app",
            .identity = IdentityOf(MemorySource(bytes)),
            .size = bytes.size()};
  }

  // Resolves the start of a binary's only function.
  ImageSymbols ResolveOnly(const std::string& function, ImageKind kind) {
    MadeElf elf;
    elf.AddSection(".text", 0x100, "\xc3");
    elf.AddSymbol(function, 0x100, 1);
    const ImageRecord image = ImageOf(elf.Bytes(), kind);
    EXPECT_FALSE(store_->KeepCopy(image, MemorySource(elf.Bytes())));
    return ResolveImage(image, {{0x100, true}}, *store_);
  }

  const ScratchDirectory scratch_;
  std::unique_ptr<ImageStore> store_;
};
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(StoredImages, AFileOfAnotherBuildIsNamedAndNotUsed) {
  const ImageRecord image = ImageOf("build 1");
  const fs::path other = scratch_.Write("search/app", "build 2");
  const FoundImage found = store_->Find(image);
  EXPECT_EQ(found.file, nullptr);
  EXPECT_EQ(store_->WhyMissing(image, found), other.string() + " is another build");
}

TEST_F(StoredImages, AnUnstrippedCopyWinsAndADebugFileDoesNot) {
  MadeElf elf;
  elf.AddBuildId(7);
  const ImageRecord image = ImageOf(elf.Bytes());
  ASSERT_EQ(image.identity, "07000000");
  scratch_.Write(image.path, elf.Bytes());

  elf.AddSymbol("main", 0x100, 1);
  const fs::path unstripped = scratch_.Write("search/app", elf.Bytes());
  EXPECT_EQ(store_->Find(image).path, unstripped);

  elf.AddSectionWithoutBytes(".text");
  scratch_.Write("search/app", elf.Bytes());
  EXPECT_EQ(store_->Find(image).path, image.path);
}

TEST_F(StoredImages, OnlyFindLooksAtTheImagesOwnPath) {
  const ImageRecord image = ImageOf("build 1");
  scratch_.Write(image.path, "build 1");
  EXPECT_EQ(store_->Find(image).path, image.path);
  EXPECT_EQ(store_->FindElsewhere(image).file, nullptr);
}

TEST_F(StoredImages, ACopyIsKeptOnlyOfTheBuildThatRan) {
  const ImageRecord image = ImageOf("build 1");
  const Error refusal = store_->KeepCopy(image, MemorySource("build 2")).value_or(Error("", ""));
  EXPECT_THAT(refusal.what(), HasSubstr("another build"));
  EXPECT_FALSE(store_->PinIfCached(image));

  EXPECT_FALSE(store_->KeepCopy(image, MemorySource("build 1")));
  EXPECT_TRUE(store_->Find(image).is_copy);
}

TEST_F(StoredImages, ACopyThatTheCacheRefusesLastsForTheRunWithAWarning) {
  scratch_.Write("cache", "a file, where the cache needs a directory");
  const ImageRecord image = ImageOf("build 1");
  EXPECT_FALSE(store_->KeepCopy(image, MemorySource("build 1")));
  EXPECT_NE(store_->Find(image).file, nullptr);
  EXPECT_THAT(store_->TrimForDeferredResult().value_or(""), HasSubstr("Not all binaries were kept"));
}

TEST_F(StoredImages, AnUploadedFileOutlastsItsPath) {
  const fs::path path = scratch_.Write("app", "build 1");
  store_->KeepOpen(path, FileSource::Open(path));
  fs::remove(path);
  EXPECT_NE(store_->Find(ImageOf("build 1")).file, nullptr);
}

TEST_F(StoredImages, AnIdentityCannotNameAPath) {
  EXPECT_TRUE(IsWellFormedIdentity("h0123abcdef"));
  for (const char* identity : {"", "../ab", "a/b"}) EXPECT_FALSE(IsWellFormedIdentity(identity)) << identity;
}

TEST_F(StoredImages, OnlyPoclLibrariesAndJitObjectsAreKernelCode) {
  EXPECT_FALSE(ResolveOnly("add", ImageKind::kFile).is_kernel_code);
  EXPECT_TRUE(ResolveOnly("add", ImageKind::kJit).is_kernel_code);
  EXPECT_EQ(ResolveOnly("_pocl_kernel_add_workgroup", ImageKind::kFile).functions.at(0).name, "add");
  EXPECT_EQ(ResolveOnly("clock_gettime", ImageKind::kVdso).code.at(0).bytes, "\xc3");
}

}  // namespace
}  // namespace xprof
