// Keeps text from users and targets text, wherever it goes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace xprof {

// Spells control characters and bytes that are not UTF-8 as \xNN, so that nothing can steer a terminal.
std::string Printable(std::string_view text);
bool IsPlainAscii(std::string_view text);
// With its quotes. Bytes that are not UTF-8 become the four characters \xNN.
std::string JsonString(std::string_view text);
std::string ShellQuote(std::string_view word);
std::string ShellCommand(const std::vector<std::string>& words);

// In characters, for text that is UTF-8.
size_t DisplayWidth(std::string_view text);

}  // namespace xprof
