#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "text/analyzer_options.h"
#include "text/unicode.h"

namespace winnow {

// A longer word keeps its start and a hash of the whole. So it still finds itself, but wildcards
// and edits see only that start.
inline constexpr std::size_t kWordBytesMax = 255;
inline bool IsHashedWord(std::string_view written) { return (written.back() & 0xf0) == 0x10; }

// What *, ? and % become in a pattern. No word of a text holds these.
inline constexpr char kAnyCharacters = '\3';
inline constexpr char kOneCharacter = '\4';
inline constexpr char kOneCharacterOrNone = '\5';

struct TextWord {
  std::string_view written;  // Folded. It is valid until the tokenizer is next used.
  std::size_t begin;         // The bytes of the text that it came from.
  std::size_t end;
  bool is_ideograph;
  std::uint32_t position = 0;  // Of a lexeme that has its own.
};

// Splits text into folded words. Bytes that are not UTF-8 part words. One thread at a time may use
// it.
class Tokenizer {
 public:
  explicit Tokenizer(const AnalyzerOptions& options);

  // `text` must outlive the calls of Next(). In a pattern, the three wildcards above are letters.
  void Start(std::string_view text, bool is_pattern = false);
  // False at the end.
  bool Next(TextWord& word);

 private:
  struct Character {
    char32_t code = 0;
    char32_t folded = 0;                             // 0 unless it folds to just one.
    CharacterKind kind = CharacterKind::kSeparator;  // Of that one.
    bool joins_previous = false;
    bool stands_apart = false;
  };
  struct Queued {
    std::size_t folded_begin;  // In queued_text_. It ends where the next begins.
    std::size_t begin;
    std::size_t end;
    bool is_ideograph;
  };

  // The general path, which queues the words up to the next point where none is open.
  void QueueWords();
  void QueueCluster();
  void QueueCharacter(char32_t folded, CharacterKind kind, std::size_t begin);
  TextWord TakeQueued();
  bool NextLexeme(TextWord& word);
  std::string_view Shorten(std::string_view written);
  Character Describe(char32_t code);

  std::array<char, 256> letters_{};  // What an ASCII letter folds to, and 0 for other bytes.
  bool keeps_accents_;
  bool reads_lexemes_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::array<char, kWordBytesMax> word_{};

  std::vector<Queued> queued_;
  std::string queued_text_;
  std::size_t taken_ = 0;
  bool is_open_ = false;  // The last of queued_ may go on.
  std::u32string cluster_;
  std::vector<Character> described_;  // A cache, by code. It grows with the misses.
  std::size_t misses_ = 0;
};

}  // namespace winnow
