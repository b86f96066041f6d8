#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>

#include "host/base/escape.h"
#include "host/collect/image_puller.h"
#include "host/remote/transport.h"
#include "target/elf/elf_layout.h"
#include "target/elf/identity.h"
#include "target/link/file_transfer.h"
#include "target/link/messages.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ScriptedTarget : public testing::Test {
 protected:
  struct Dealings {
    std::vector<uint32_t> requested;  // Image ids.
    std::vector<uint32_t> declined;
    std::vector<std::string> warnings;
    size_t cached_count = 0;
  };

  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started yet.
  ScriptedTarget() { setenv("XDG_CACHE_HOME", directory_.path().c_str(), 1); }

  static ImageRecord ImageOf(uint32_t id, const std::string& code) {
    return {id, ImageKind::kFile, "/../../nowhere/app", IdentityOf(MemorySource(code)), code.size()};
  }

  // Announces the images, and answers every request with `sent`.
  static Dealings Offer(const std::vector<ImageRecord>& images, const std::string& sent,
                        const PullLimits& limits = {}) {
    const SocketPair sockets;
    Link host(sockets.ours.get(), sockets.ours.get(), 0);
    Link target(sockets.theirs.get(), sockets.theirs.get(), 0);
    Dealings dealings;
    std::thread answers([&] { AnswerRequests(target, sent, dealings); });
    ImageStore store({});
    ImagePuller puller(host, store, /*cache_all=*/false, limits);
    for (const ImageRecord& image : images) puller.Want(image);
    dealings.warnings = puller.Finish();
    host.SendControl(Notice{"that was all"});
    answers.join();
    dealings.cached_count = Cache().List(CacheShelf::kImages).size();
    return dealings;
  }

  static void AnswerRequests(Link& target, const std::string& sent, Dealings& dealings) {
    std::string message;
    FileRequest request;
    while (target.Receive(Channel::kControl, message) && DecodeRecord(message, request)) {
      (request.is_declined ? dealings.declined : dealings.requested).push_back(request.image);
      if (!request.is_declined) SendFile(target, MemorySource(sent));
    }
  }

  const TemporaryDirectory directory_{{"/tmp"}};
  const std::string code_ = std::string(100000, 'x');
  ImageRecord image_ = ImageOf(2, code_);
};

TEST_F(ScriptedTarget, AnHonestFileIsCached) {
  const Dealings dealings = Offer({image_}, code_);
  EXPECT_THAT(dealings.requested, ElementsAre(2));
  EXPECT_THAT(dealings.warnings, IsEmpty());
  EXPECT_EQ(dealings.cached_count, 1U);
}

TEST_F(ScriptedTarget, ACachedFileIsDeclined) {
  Offer({image_}, code_);
  const Dealings dealings = Offer({image_}, code_);
  EXPECT_THAT(dealings.requested, IsEmpty());
  EXPECT_THAT(dealings.declined, ElementsAre(2));
}

TEST_F(ScriptedTarget, APathAsIdentityIsIgnored) {
  image_.identity = "../../a";
  const Dealings dealings = Offer({image_}, code_);
  EXPECT_THAT(dealings.requested, IsEmpty());
  EXPECT_EQ(dealings.cached_count, 0U);
}

TEST_F(ScriptedTarget, OtherBytesAreRefused) {
  const Dealings dealings = Offer({image_}, std::string(code_.size(), 'y'));
  EXPECT_THAT(dealings.warnings, ElementsAre(HasSubstr("another build")));
  EXPECT_EQ(dealings.cached_count, 0U);
}

TEST_F(ScriptedTarget, MoreThanAnnouncedIsRefused) {
  image_.size = 10;
  const Dealings dealings = Offer({image_}, code_);
  EXPECT_THAT(dealings.warnings, ElementsAre(HasSubstr("more than it had announced")));
  EXPECT_EQ(dealings.cached_count, 0U);
}

TEST_F(ScriptedTarget, AHugeFileIsNotAskedFor) {
  image_.size = PullLimits().image_bytes + 1;
  const Dealings dealings = Offer({image_}, code_);
  EXPECT_THAT(dealings.requested, IsEmpty());
  EXPECT_THAT(dealings.declined, ElementsAre(2));
  EXPECT_THAT(dealings.warnings, ElementsAre(HasSubstr("a file may have 4096 MiB at most")));
}

TEST_F(ScriptedTarget, ARunTakesOnlySoManyBytes) {
  const Dealings dealings = Offer({image_, ImageOf(3, code_ + "y")}, code_, {.run_bytes = code_.size() + 10});
  EXPECT_THAT(dealings.requested, ElementsAre(2));
  EXPECT_THAT(dealings.declined, ElementsAre(3));
}

TEST_F(ScriptedTarget, ARunTakesOnlySoManyFiles) {
  const Dealings dealings = Offer({image_, ImageOf(3, code_ + "y")}, code_, {.run_images = 1});
  EXPECT_THAT(dealings.requested, ElementsAre(2));
  EXPECT_THAT(dealings.warnings, ElementsAre(HasSubstr("a run takes 1 at most")));
}

// The state of a link whose peer sends one frame header, and then hangs up.
LinkState StateAfterHeader(uint8_t tag, uint32_t size) {
  const SocketPair sockets;
  Link link(sockets.ours.get(), sockets.ours.get(), 0);
  std::string header(1, static_cast<char>(tag));
  AppendFixed(header, size);
  WriteAll(sockets.theirs.get(), header);
  shutdown(sockets.theirs.get(), SHUT_WR);
  std::string frame;
  EXPECT_FALSE(link.Receive(Channel::kControl, frame));
  return link.state();
}

TEST(Link, AHugeFrameEndsIt) {
  const auto control = static_cast<uint8_t>(Channel::kControl);
  EXPECT_EQ(StateAfterHeader(control, Link::kMaxFrameBytes), LinkState::kClosed);
  EXPECT_EQ(StateAfterHeader(control, Link::kMaxFrameBytes + 1), LinkState::kGarbled);
}

TEST(Link, AnUnknownChannelEndsIt) {
  EXPECT_EQ(StateAfterHeader(static_cast<uint8_t>(Channel::kFiles) + 1, 1), LinkState::kGarbled);
}

TEST(Printable, SpellsOutWhatCouldSteerATerminal) {
  EXPECT_EQ(Printable("a\x1b[2J\r\x7f"), "a\\x1b[2J\\x0d\\x7f");
  EXPECT_EQ(Printable("\xc2\x9b \x9b"), "\\xc2\\x9b \\x9b");
  EXPECT_EQ(Printable("größe 日本"), "größe 日本");
}

}  // namespace
}  // namespace xprof
