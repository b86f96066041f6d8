// Keeps text from users and targets text, wherever it goes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace xprof {

// Spells control characters, noncharacters and bytes that are not UTF-8 as \xNN, so that nothing can steer a
// terminal or make XML ill-formed.
std::string Printable(std::string_view text);
bool IsPlainAscii(std::string_view text);
// With its quotes. Bytes that are not UTF-8 become the four characters \xNN.
std::string JsonString(std::string_view text);
std::string ShellQuote(std::string_view word);
std::string ShellCommand(const std::vector<std::string>& words);

// In characters, for text that is UTF-8.
size_t DisplayWidth(std::string_view text);

// As much of `name` as fits, then '#' and a hash of `identity`, in at most `max_bytes`. The hash keeps apart
// the names that differ only in what is left out, and is the same in every run.
std::string CutName(std::string_view name, size_t max_bytes, const std::string& identity);

}  // namespace xprof
