#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace winnow {

inline constexpr std::uint8_t kEditsMax = 3;

// The terms that fit a word with wildcards, or are within some edits of a word. One thread at a
// time may use it.
class TermPattern {
 public:
  struct Fit {
    bool matches = false;
    std::uint8_t edits = 0;
    // If not 0, no term matches that starts with that many bytes of this one.
    std::size_t hopeless_bytes = 0;
  };

  // `word` has the wildcards of tokenizer.h if `edits` is 0. If it starts with kExactWordMark, only
  // such terms match, and otherwise only the others.
  TermPattern(std::string_view word, std::uint8_t edits, bool swaps = false);

  // Every match starts with it.
  [[nodiscard]] std::string_view prefix() const { return prefix_; }
  // Quickest if `term` starts as the last one did.
  Fit Test(std::string_view term);

 private:
  Fit TestWildcards(std::string_view rest);
  Fit TestEdits(std::string_view rest);

  std::string prefix_;
  std::u32string rest_;  // Of the word, after the prefix.
  std::uint8_t edits_;
  bool swaps_;
  std::string longest_;  // Of the stretches of rest_ between wildcards.
  // A row for each character of tested_, and one before: the edits that give each start of rest_.
  std::vector<std::uint8_t> table_;
  std::u32string tested_;
};

}  // namespace winnow
