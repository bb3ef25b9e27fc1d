#include "text/tokenizer.h"

#include <algorithm>

#include "base/utf8.h"

namespace winnow {
namespace {

// Normalising takes time in the square of this.
constexpr std::size_t kClusterCharactersMax = 32;

bool IsAsciiByte(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

}  // namespace

Tokenizer::Tokenizer(const AnalyzerOptions& options)
    : keeps_accents_(options.keeps_accents), reads_lexemes_(options.reads_lexemes) {
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    letters_[letter] = letters_[letter - 'a' + 'A'] = letter;
  }
  for (const char letter : std::string_view("0123456789_")) letters_[letter] = letter;
  for (const char mark : options.word_punctuation) {
    if (IsAsciiByte(mark) && mark > ' ') letters_[mark] = mark;
  }
}

void Tokenizer::Start(std::string_view text, bool is_pattern) {
  for (const char wildcard : {kAnyCharacters, kOneCharacter, kOneCharacterOrNone}) {
    letters_[wildcard] = is_pattern ? wildcard : '\0';
  }
  text_ = text;
  at_ = 0;
  taken_ = queued_.size();
}

bool Tokenizer::Next(TextWord& word) {
  if (reads_lexemes_) [[unlikely]]
    return NextLexeme(word);
  if (taken_ == queued_.size()) [[likely]] {
    const char* text = text_.data();
    const std::size_t size = text_.size();
    const auto letter = [&](std::size_t at) {
      return letters_[static_cast<unsigned char>(text[at])];
    };
    std::size_t begin = at_;
    while (begin < size && letter(begin) == 0 && IsAsciiByte(text[begin])) ++begin;
    std::size_t end = begin;
    for (const std::size_t last = std::min(size, begin + kWordBytesMax); end < last; ++end) {
      const char folded = letter(end);
      if (folded == 0) break;
      word_[end - begin] = folded;
    }
    if (end == size || (IsAsciiByte(text[end]) && letter(end) == 0)) [[likely]] {
      at_ = end;
      word = {{word_.data(), end - begin}, begin, end, false};
      return end != begin;
    }
    at_ = begin;
    QueueWords();
    if (queued_.empty()) return false;
  }
  word = TakeQueued();
  return true;
}

void Tokenizer::QueueWords() {
  queued_.clear();
  queued_text_.clear();
  taken_ = 0;
  is_open_ = false;
  while (at_ < text_.size() && (is_open_ || queued_.empty())) QueueCluster();
}

void Tokenizer::QueueCluster() {
  const std::size_t begin = at_;
  const Character first = Describe(TakeCharacter(text_, at_));
  cluster_.assign(1, first.code);
  while (at_ < text_.size() && cluster_.size() < kClusterCharactersMax) {
    std::size_t end = at_;
    const Character next = Describe(TakeCharacter(text_, end));
    if (!next.joins_previous) break;
    cluster_ += next.code;
    at_ = end;
  }
  if (first.stands_apart) is_open_ = false;
  if (cluster_.size() == 1 && first.folded != 0) {
    QueueCharacter(first.folded, first.kind, begin);
  } else {
    for (const char32_t folded : FoldCharacters(cluster_, keeps_accents_)) {
      QueueCharacter(folded, KindOfCharacter(folded), begin);
    }
  }
  if (first.stands_apart) is_open_ = false;
}

void Tokenizer::QueueCharacter(char32_t folded, CharacterKind kind, std::size_t begin) {
  using enum CharacterKind;
  if (folded < 0x80) kind = letters_[folded] == 0 ? kSeparator : kLetter;
  if (kind == kSeparator || kind == kIdeograph) is_open_ = false;
  if (kind == kSeparator || (kind == kMark && !is_open_)) return;
  if (!is_open_) queued_.push_back({queued_text_.size(), begin, at_, kind == kIdeograph});
  is_open_ = kind != kIdeograph;
  queued_.back().end = at_;
  AppendCharacter(folded, queued_text_);
}

TextWord Tokenizer::TakeQueued() {
  const Queued& queued = queued_[taken_++];
  const std::size_t end =
      taken_ == queued_.size() ? queued_text_.size() : queued_[taken_].folded_begin;
  const std::string_view written =
      std::string_view(queued_text_).substr(queued.folded_begin, end - queued.folded_begin);
  return {Shorten(written), queued.begin, queued.end, queued.is_ideograph};
}

bool Tokenizer::NextLexeme(TextWord& word) {
  constexpr std::size_t kPrefixBytes = 3;
  while (at_ < text_.size()) {
    std::uint32_t position = 0;
    if (text_[at_] == '\0') {
      if (at_ + kPrefixBytes >= text_.size()) break;
      position = LoadUnaligned<std::uint16_t>(AsBytes(text_).data() + at_ + 1);
      at_ += kPrefixBytes;
    }
    const std::size_t begin = at_;
    at_ = std::min(text_.find('\0', begin), text_.size());
    if (at_ == begin) continue;
    word = {Shorten(text_.substr(begin, at_ - begin)), begin, at_, false, position};
    return true;
  }
  return false;
}

std::string_view Tokenizer::Shorten(std::string_view written) {
  constexpr std::size_t kHashDigits = 16;  // Control characters, which no other word holds.
  if (written.size() <= kWordBytesMax) return written;
  std::size_t bytes = kWordBytesMax - kHashDigits;
  while (bytes > 0 && ContinuesCharacter(written[bytes])) --bytes;
  std::copy_n(written.begin(), bytes, word_.begin());
  const std::uint64_t hash = Hash(AsBytes(written));
  for (std::size_t i = 0; i < kHashDigits; ++i) {
    word_[bytes++] = static_cast<char>(0x10 | ((hash >> 4 * i) & 0xf));
  }
  return {word_.data(), bytes};
}

Tokenizer::Character Tokenizer::Describe(char32_t code) {
  constexpr std::size_t kDescribedMin = 64;
  constexpr std::size_t kDescribedMax = 32768;
  if (code < 0x80) {
    const char32_t letter = static_cast<unsigned char>(letters_[code]);
    return {.code = code, .folded = letter == 0 ? U' ' : letter};
  }
  if (misses_ >= described_.size() && described_.size() < kDescribedMax) {
    described_.assign(std::max(kDescribedMin, 8 * described_.size()), {});
  }
  Character& slot = described_[code & (described_.size() - 1)];
  if (slot.code == code) return slot;
  ++misses_;
  const std::u32string folded = FoldCharacters({&code, 1}, keeps_accents_);
  const char32_t only = folded.size() == 1 ? folded[0] : 0;
  slot = {code, only, KindOfCharacter(only), JoinsPreviousCharacter(code),
          CharacterStandsApart(code)};
  return slot;
}

}  // namespace winnow
