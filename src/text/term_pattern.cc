#include "text/term_pattern.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/utf8.h"
#include "text/analyzer.h"

namespace winnow {

TermPattern::TermPattern(std::string_view word, std::uint8_t edits, bool swaps)
    : edits_(edits), swaps_(swaps) {
  constexpr std::array<char, 3> kWildcards = {kAnyCharacters, kOneCharacter, kOneCharacterOrNone};
  const auto next_wildcard = [&](std::size_t from) {
    return std::min(word.find_first_of(kWildcards.data(), from, kWildcards.size()), word.size());
  };
  const std::size_t mark_bytes = word.starts_with(kExactWordMark) ? 1 : 0;
  prefix_ = word.substr(0, edits == 0 ? next_wildcard(0) : mark_bytes);
  for (std::size_t at = prefix_.size(); at < word.size();) rest_ += TakeCharacter(word, at);
  for (std::size_t at = prefix_.size(); at < word.size(); at = next_wildcard(at) + 1) {
    if (next_wildcard(at) - at > longest_.size())
      longest_ = word.substr(at, next_wildcard(at) - at);
  }
  for (std::size_t i = 0; i <= rest_.size(); ++i) {
    table_.push_back(static_cast<std::uint8_t>(std::min<std::size_t>(i, edits + 1)));
  }
}

TermPattern::Fit TermPattern::Test(std::string_view term) {
  if (prefix_.empty() && term.starts_with(kExactWordMark)) return {.hopeless_bytes = 1};
  if (!term.starts_with(prefix_)) return {};
  term.remove_prefix(prefix_.size());
  return edits_ == 0 ? TestWildcards(term) : TestEdits(term);
}

// table_[i] says whether the term so far fits the first i characters of rest_.
TermPattern::Fit TermPattern::TestWildcards(std::string_view rest) {
  if (rest_.size() == 1 && rest_[0] == kAnyCharacters) return {.matches = true};
  if (rest.find(longest_) == std::string_view::npos) return {};
  const auto may_be_empty = [](char32_t code) {
    return code == kAnyCharacters || code == kOneCharacterOrNone;
  };
  table_[0] = 1;
  for (std::size_t i = 0; i < rest_.size(); ++i) {
    table_[i + 1] = table_[i] != 0 && may_be_empty(rest_[i]) ? 1 : 0;
  }
  for (std::size_t at = 0; at < rest.size();) {
    const char32_t code = TakeCharacter(rest, at);
    bool diagonal = std::exchange(table_[0], 0) != 0;
    for (std::size_t i = 0; i < rest_.size(); ++i) {
      const char32_t wanted = rest_[i];
      const bool above = table_[i + 1] != 0;
      const bool takes = wanted == code || wanted == kOneCharacter || may_be_empty(wanted);
      const bool fits = (diagonal && takes) || (above && wanted == kAnyCharacters) ||
                        (table_[i] != 0 && may_be_empty(wanted));
      table_[i + 1] = fits ? 1 : 0;
      diagonal = above;
    }
  }
  return {.matches = table_.back() != 0};
}

TermPattern::Fit TermPattern::TestEdits(std::string_view rest) {
  const std::size_t width = rest_.size() + 1;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < rest.size(); ++depth) {
    const char32_t code = TakeCharacter(rest, at);
    if (depth < tested_.size() && tested_[depth] == code) continue;
    tested_.resize(depth);
    if (table_.size() < (depth + 2) * width) table_.resize((depth + 2) * width);
    const std::uint8_t* above = &table_[depth * width];
    std::uint8_t* row = &table_[(depth + 1) * width];
    int least = row[0] = static_cast<std::uint8_t>(std::min(above[0] + 1, edits_ + 1));
    for (std::size_t i = 1; i < width; ++i) {
      int edits = std::min({above[i - 1] + (rest_[i - 1] == code ? 0 : 1), above[i] + 1,
                            row[i - 1] + 1, edits_ + 1});
      if (swaps_ && i > 1 && depth > 0 && rest_[i - 2] == code && rest_[i - 1] == tested_.back()) {
        edits = std::min(edits, table_[(depth - 1) * width + i - 2] + 1);
      }
      row[i] = static_cast<std::uint8_t>(edits);
      least = std::min(least, edits);
    }
    if (least > edits_) return {.hopeless_bytes = prefix_.size() + at};
    tested_ += code;
  }
  const std::uint8_t edits = table_[depth * width + width - 1];
  return {.matches = edits <= edits_, .edits = edits};
}

}  // namespace winnow
