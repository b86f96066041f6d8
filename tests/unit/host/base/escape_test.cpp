#include "host/base/escape.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>

#include "host/base/handle.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

TEST(Escaping, TextInAnyScriptIsPrintedAsItIs) { EXPECT_EQ(Printable("größe 関数 😀"), "größe 関数 😀"); }

TEST(Escaping, NothingCanSteerATerminal) {
  EXPECT_EQ(Printable("a\x1b[2Jb\n\x7f"), R"(a\x1b[2Jb\x0a\x7f)");
  EXPECT_EQ(Printable("\xc2\x9b"), R"(\xc2\x9b)");          // The one-character form of "ESC [".
  EXPECT_EQ(Printable("\xe2\x80\xa8"), R"(\xe2\x80\xa8)");  // The line separator.
}

TEST(Escaping, NoncharactersAreSpelledOut) {
  EXPECT_EQ(Printable("\xef\xbf\xbe"), R"(\xef\xbf\xbe)");  // U+FFFE.
  EXPECT_EQ(Printable("\xef\xb7\x90"), R"(\xef\xb7\x90)");  // U+FDD0.
}

// The forms that RFC 3629 forbids.
TEST(Escaping, BytesThatAreNotUtf8AreSpelledOut) {
  EXPECT_EQ(Printable("\xc0\xaf"), R"(\xc0\xaf)");                  // Overlong.
  EXPECT_EQ(Printable("\xe0\x80\xaf"), R"(\xe0\x80\xaf)");          // Overlong.
  EXPECT_EQ(Printable("\xed\xa0\x80"), R"(\xed\xa0\x80)");          // A surrogate.
  EXPECT_EQ(Printable("\xf4\x90\x80\x80"), R"(\xf4\x90\x80\x80)");  // Past U+10FFFF.
  EXPECT_EQ(Printable("\xe9\x96"), R"(\xe9\x96)");                  // Cut short.
  EXPECT_EQ(Printable("\xe9z"), R"(\xe9z)");
}

// Eleven bytes are one whole word and a rest, which are looked at in different ways.
TEST(Printable, FindsEveryOddByteInEveryPlace) {
  constexpr size_t kLength = 11;
  for (int byte = 0; byte < 256; ++byte) {
    for (size_t place = 0; place < kLength; ++place) {
      std::string text(kLength, '~');
      text[place] = static_cast<char>(byte);
      EXPECT_EQ(IsPlainAscii(text), byte >= ' ' && byte <= '~');
    }
  }
}

TEST(Escaping, JsonStringsEscapeQuotesControlsAndBadBytes) {
  EXPECT_EQ(JsonString("a\"b\\c\n\xff関"), R"("a\"b\\c\u000a\\xff関")");
}

TEST(Escaping, TheShellReadsBackTheWordsThatWereQuoted) {
  const std::string command = ShellCommand({"printf", "[%s]", "", "a b", "it's", "$HOME", "*", "\\\n"});
  const Handle<FILE, pclose> shell(popen(command.c_str(), "r"));
  EXPECT_EQ(ReadToEnd(fileno(shell.get()), SIZE_MAX), "[][a b][it's][$HOME][*][\\\n]");
}

TEST(Escaping, PlainWordsNeedNoShellQuotes) {
  EXPECT_EQ(ShellCommand({"ls", "-l", "/a/b.c"}), "ls -l /a/b.c");
}

TEST(Escaping, WidthCountsCharactersAndNotBytes) {
  EXPECT_EQ(DisplayWidth("main"), 4U);
  EXPECT_EQ(DisplayWidth("größe"), 5U);
}

TEST(Escaping, WideCharactersTakeTwoColumnsAndCombiningMarksNone) {
  EXPECT_EQ(DisplayWidth("f関数"), 5U);
  EXPECT_EQ(DisplayWidth("e\u0301"), 1U);
}

TEST(Escaping, APrefixHoldsOnlyWholeCharacters) {
  EXPECT_EQ(PrefixOfWidth("f関数", 4), "f関");
  EXPECT_EQ(PrefixOfWidth("f関数", 5), "f関数");
  EXPECT_EQ(PrefixOfWidth("e\u0301x", 1), "e\u0301");
  EXPECT_EQ(PrefixOfWidth("main", 0), "");
}

TEST(Escaping, ValidUtf8KeepsControlCharacters) { EXPECT_EQ(ValidUtf8("\n\xff"), "\n\\xff"); }

TEST(Escaping, ACutNameFitsAndEndsBetweenCharacters) {
  // The dots and the hash take 16 bytes, which leaves room for two and a half of these letters.
  EXPECT_THAT(CutName("ééééééééé", 21, "id"), testing::MatchesRegex("éé\\.\\.\\.#[0-9a-f]{12}"));
}

TEST(Escaping, CutNamesDifferByTheirIdentity) {
  EXPECT_NE(CutName("name", 100, "first"), CutName("name", 100, "second"));
  EXPECT_THAT(CutName("name", 100, "first"), testing::StartsWith("name#"));
}

}  // namespace
}  // namespace xprof
