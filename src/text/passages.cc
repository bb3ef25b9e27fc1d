#include "text/passages.h"

#include <algorithm>
#include <set>
#include <vector>

#include "base/utf8.h"

namespace winnow {
namespace {

// The bytes of that many characters at its start.
std::size_t BytesOfFirst(std::size_t characters, std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!ContinuesCharacter(text[at]) && characters-- == 0) return at;
  }
  return text.size();
}

bool FitsWhole(std::string_view text, const HighlightOptions& options) {
  return options.characters_max == 0 || BytesOfFirst(options.characters_max, text) == text.size();
}

void AppendShown(std::string_view text, const HighlightOptions& options, std::string& out) {
  if (!options.escapes_html) {
    out += text;
    return;
  }
  for (const char byte : text) {
    const std::string_view entity = byte == '&'    ? "&amp;"
                                    : byte == '<'  ? "&lt;"
                                    : byte == '>'  ? "&gt;"
                                    : byte == '"'  ? "&quot;"
                                    : byte == '\'' ? "&#39;"
                                                   : std::string_view(&byte, 1);
    out += entity;
  }
}

// The bytes [at, end) of the text, in which `words` start.
void AppendMarked(std::string_view text, std::size_t at, std::size_t end,
                  std::span<const ShownWord> words, const HighlightOptions& options,
                  std::string& out) {
  const auto append_to = [&](std::size_t next) {
    next = std::min(next, end);
    AppendShown(text.substr(at, next - at), options, out);
    at = next;
  };
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!words[i].is_marked) continue;
    append_to(words[i].begin);
    while (i + 1 < words.size() && words[i + 1].is_marked) ++i;
    out += options.before_match;
    append_to(words[i].end);
    out += options.after_match;
  }
  append_to(end);
}

class PassageChooser {
 public:
  PassageChooser(std::string_view text, std::span<const ShownWord> words,
                 const HighlightOptions& options)
      : text_(text),
        words_(words),
        options_(options),
        is_shown_(words.size()),
        room_(options.characters_max) {}

  std::string Format() {
    std::vector<Run> runs = FindRuns();
    std::vector<Run> firsts;
    std::set<std::uint32_t> shown_words;
    std::vector<Run> longest = runs;
    std::ranges::stable_sort(longest, std::greater(), &Run::query_words);
    for (const Run& run : longest) {
      const auto words = words_.subspan(run.begin, run.end - run.begin);
      const bool is_new = std::ranges::any_of(words, [&](const ShownWord& word) {
        return word.query_word != ShownWord::kNoWord && !shown_words.contains(word.query_word);
      });
      if (!is_new || !Show(run.begin, run.end)) continue;
      firsts.push_back(run);
      for (const ShownWord& word : words) shown_words.insert(word.query_word);
    }
    if (firsts.empty()) return FormatCut(longest[0]);
    AddSurroundings(firsts);
    AddOthers(runs);
    return FormatShown();
  }

 private:
  // Of marked words.
  struct Run {
    std::size_t begin;
    std::size_t end;
    std::size_t query_words;  // Distinct ones.
  };

  [[nodiscard]] std::vector<Run> FindRuns() const {
    std::vector<Run> runs;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if (!words_[i].is_marked) continue;
      const std::size_t begin = i;
      std::set<std::uint32_t> distinct;
      for (; i < words_.size() && words_[i].is_marked; ++i) distinct.insert(words_[i].query_word);
      distinct.erase(ShownWord::kNoWord);
      runs.push_back({begin, i, distinct.size()});
    }
    return runs;
  }

  // A word at a time on each side of each, so that they share the room.
  void AddSurroundings(std::vector<Run>& runs) {
    bool has_grown = true;
    for (std::size_t i = 0; i < options_.words_around && has_grown; ++i) {
      has_grown = false;
      for (Run& run : runs) {
        const bool grows_left = run.begin != 0 && Show(run.begin - 1, run.begin);
        const bool grows_right = run.end != words_.size() && Show(run.end, run.end + 1);
        run.begin -= grows_left ? 1 : 0;
        run.end += grows_right ? 1 : 0;
        has_grown |= grows_left || grows_right;
      }
    }
  }

  // In order, each with all its surroundings, until many have not fitted.
  void AddOthers(const std::vector<Run>& runs) {
    constexpr std::size_t kMisfitsMax = 256;
    const std::size_t around = options_.words_around;
    std::size_t reached = 0;
    std::size_t misfits = 0;
    for (auto run = runs.begin(); run != runs.end() && misfits < kMisfitsMax; ++run) {
      const std::size_t end = std::min(run->end + around, words_.size());
      if (Show(std::max(reached, run->begin - std::min(run->begin, around)), end)) {
        reached = end;
      } else {
        ++misfits;
      }
    }
  }

  // All of those words, or none.
  bool Show(std::size_t begin, std::size_t end) {
    std::size_t characters = 0;
    std::size_t passages = passages_;
    for (std::size_t i = begin; i < end && characters <= room_; ++i) {
      if (is_shown_[i]) continue;
      const bool joins_left = i != begin || (i != 0 && is_shown_[i - 1]);
      const bool joins_right = i + 1 != words_.size() && is_shown_[i + 1];
      const std::size_t from = joins_left ? words_[i - 1].end : words_[i].begin;
      const std::size_t to = joins_right ? words_[i + 1].begin : words_[i].end;
      characters += CountCharacters(text_.substr(from, to - from));
      passages = passages + 1 - (joins_left ? 1 : 0) - (joins_right ? 1 : 0);
    }
    if (characters > room_ || (options_.snippets_max != 0 && passages > options_.snippets_max)) {
      return false;
    }
    room_ -= characters;
    passages_ = passages;
    std::fill(is_shown_.begin() + begin, is_shown_.begin() + end, true);
    return true;
  }

  // Whether there was room for those bytes too.
  bool Spend(std::string_view bytes) {
    const std::size_t characters = CountCharacters(bytes);
    if (characters > room_) return false;
    room_ -= characters;
    return true;
  }

  std::string FormatShown() {
    std::string out;
    std::size_t shown_end = 0;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if (!is_shown_[i]) continue;
      const std::size_t first = i;
      while (i + 1 < words_.size() && is_shown_[i + 1]) ++i;
      std::size_t begin = words_[first].begin;
      shown_end = words_[i].end;
      if (first == 0 && Spend(text_.substr(0, begin))) begin = 0;
      if (i + 1 == words_.size() && Spend(text_.substr(shown_end))) shown_end = text_.size();
      if (begin != 0) out += options_.snippet_separator;
      AppendMarked(text_, begin, shown_end, words_.subspan(first, i + 1 - first), options_, out);
    }
    if (shown_end != text_.size()) out += options_.snippet_separator;
    return out;
  }

  // No match fits, so this shows the start of one.
  [[nodiscard]] std::string FormatCut(const Run& run) const {
    const std::size_t begin = words_[run.begin].begin;
    const std::size_t end = begin + BytesOfFirst(room_, text_.substr(begin));
    std::string out = begin == 0 ? "" : options_.snippet_separator;
    AppendMarked(text_, begin, end, words_.subspan(run.begin, run.end - run.begin), options_, out);
    if (end != text_.size()) out += options_.snippet_separator;
    return out;
  }

  std::string_view text_;
  std::span<const ShownWord> words_;
  const HighlightOptions& options_;
  std::vector<bool> is_shown_;
  std::size_t room_;  // In characters.
  std::size_t passages_ = 0;
};

}  // namespace

std::string FormatPassages(std::string_view text, std::span<const ShownWord> words,
                           const HighlightOptions& options) {
  if (!FitsWhole(text, options)) return PassageChooser(text, words, options).Format();
  std::string out;
  AppendMarked(text, 0, text.size(), words, options, out);
  return out;
}

std::string FormatStart(std::string_view text, std::span<const ShownWord> words,
                        const HighlightOptions& options) {
  if (!FitsWhole(text, options)) {
    const std::size_t end = BytesOfFirst(options.characters_max, text);
    const auto cut = std::ranges::upper_bound(words, end, {}, &ShownWord::end);
    text = text.substr(0, cut == words.begin() ? end : std::prev(cut)->end);
  }
  std::string out;
  AppendShown(text, options, out);
  return out;
}

}  // namespace winnow
