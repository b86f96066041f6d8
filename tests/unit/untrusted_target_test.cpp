#include <gtest/gtest.h>
#include <sys/socket.h>

#include "host/base/escape.h"
#include "host/collect/image_puller.h"
#include "host/remote/transport.h"
#include "target/protocol/elf_layout.h"
#include "target/protocol/file_transfer.h"
#include "target/protocol/messages.h"

namespace xprof {
namespace {

class ScriptedTarget : public testing::Test {
 protected:
  ScriptedTarget() { setenv("XDG_CACHE_HOME", directory_.path().c_str(), 1); }

  // Announces an image, answers a request for it with `sent`, and counts the files that the host wrote.
  size_t FilesAfterOffering(const std::string& identity, uint64_t size, const std::string& sent) {
    const SocketPair sockets;
    Link host(sockets.ours.get(), sockets.ours.get(), 0);
    Link target(sockets.theirs.get(), sockets.theirs.get(), 0);
    std::thread answer([&] {
      if (std::string request; target.Receive(Channel::kControl, request))
        SendFile(target, MemorySource(sent));
    });
    ImageStore store({});
    ImagePuller(host, store, false).Want({2, ImageKind::kFile, "/../../nowhere/app", identity, size});
    target.Close();
    answer.join();
    const fs::recursive_directory_iterator all(directory_.path());
    return std::count_if(begin(all), end(all),
                         [](const fs::directory_entry& entry) { return entry.is_regular_file(); });
  }

  const TemporaryDirectory directory_{{"/tmp"}};
  const std::string code_ = std::string(100000, 'x');
  const std::string identity_ = IdentityOf(MemorySource(code_));
};

TEST_F(ScriptedTarget, AnHonestFileIsCached) {
  EXPECT_EQ(FilesAfterOffering(identity_, code_.size(), code_), 1U);
}
TEST_F(ScriptedTarget, APathAsIdentityIsIgnored) {
  EXPECT_EQ(FilesAfterOffering("../../a", code_.size(), code_), 0U);
}
TEST_F(ScriptedTarget, OtherBytesAreRefused) { EXPECT_EQ(FilesAfterOffering(identity_, 5, "other"), 0U); }
TEST_F(ScriptedTarget, MoreThanAnnouncedIsRefused) {
  EXPECT_EQ(FilesAfterOffering(identity_, 10, code_), 0U);
}
TEST_F(ScriptedTarget, AHugeFileIsNotAskedFor) {
  EXPECT_EQ(FilesAfterOffering(identity_, uint64_t{1} << 50, code_), 0U);
}

TEST(Link, AHugeFrameEndsIt) {
  const SocketPair sockets;
  Link link(sockets.ours.get(), sockets.ours.get(), 0);
  WriteAll(sockets.theirs.get(), std::string(64, '\xff'));
  std::string frame;
  EXPECT_FALSE(link.Receive(Channel::kControl, frame));
  EXPECT_EQ(link.state(), LinkState::kGarbled);
}

TEST(Printable, SpellsOutWhatCouldSteerATerminal) {
  EXPECT_EQ(Printable("a\x1b[2J\r\x7f"), "a\\x1b[2J\\x0d\\x7f");
  EXPECT_EQ(Printable("\xc2\x9b \x9b"), "\\xc2\\x9b \\x9b");
  EXPECT_EQ(Printable("größe 日本"), "größe 日本");
}

}  // namespace
}  // namespace xprof
