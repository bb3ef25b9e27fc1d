#include "text/leaf_planner.h"

#include <algorithm>

#include "base/text.h"
#include "text/term_pattern.h"

namespace winnow {
namespace {

constexpr std::string_view kTypedWildcards = "*?%";  // In the order of their codes.

bool IsWildcard(char byte) { return byte >= kAnyCharacters && byte <= kOneCharacterOrNone; }

std::string EncodeWildcards(std::string_view typed) {
  std::string encoded;
  for (std::size_t at = 0; at < typed.size(); ++at) {
    const std::size_t wildcard = kTypedWildcards.find(typed[at]);
    if (wildcard != std::string_view::npos) {
      encoded += static_cast<char>(kAnyCharacters + wildcard);
      continue;
    }
    if (typed[at] == '\\' && at + 1 < typed.size()) ++at;
    encoded += IsWildcard(typed[at]) ? ' ' : typed[at];
  }
  return encoded;
}

std::string ShowTerm(const PlannedTerm& term) {
  std::string shown;
  for (const char byte : term.pattern.empty() ? term.text : term.pattern) {
    if (IsWildcard(byte)) shown += kTypedWildcards[byte - kAnyCharacters];
    if (byte == kExactWordMark && term.pattern.empty()) shown += '=';
    if (static_cast<unsigned char>(byte) >= ' ') shown += byte;
  }
  return term.edits == 0 ? shown : fmt::format("{}~{}", shown, term.edits);
}

Result<void> CheckWords(const TextQuery& words, std::size_t fields) {
  const auto refuse = [&](const std::string& cause) {
    return Fail(ErrorCode::kInvalidInput, "'{}' {}", Printable(words.text), cause);
  };
  if (words.edits > kEditsMax) {
    return refuse(fmt::format("allows {} edits, and the limit is {}", words.edits, kEditsMax));
  }
  if (words.edits != 0 && words.has_wildcards) return refuse("has both wildcards and edits");
  if (!(words.boost >= 0 && words.boost <= kTextWeightMax)) {
    return refuse(fmt::format("has a boost that is not from 0 to {}", kTextWeightMax));
  }
  for (const std::uint32_t field : words.fields) {
    if (field >= fields) return refuse("is limited to a field that does not exist");
  }
  return {};
}

}  // namespace

Result<std::vector<PlanNode>> LeafPlanner::Plan(const TextQuery& words) {
  WINNOW_TRY(CheckWords(words, fields_.size()));
  words_by_bytes_.clear();
  std::vector<PlanNode> phrases(fields_.size());
  const auto is_searched = [&](std::uint32_t field) {
    return words.fields.empty() || std::ranges::binary_search(words.fields, field);
  };
  for (std::uint32_t field = 0; field < fields_.size(); ++field) {
    if (is_searched(field)) WINNOW_TRY(PlanField(words, field, &phrases[field]));
  }
  for (std::uint32_t field = 0; field < fields_.size(); ++field) {
    if (!is_searched(field)) WINNOW_TRY(PlanField(words, field, nullptr));
  }
  return phrases;
}

Result<Analyzer*> LeafPlanner::AnalyzerOf(std::uint32_t field) {
  std::shared_ptr<Analyzer>& analyzer = analyzers_[field];
  for (std::size_t other = 0; other < fields_.size() && analyzer == nullptr; ++other) {
    if (other != field && *fields_[other].analyzer == *fields_[field].analyzer) {
      analyzer = analyzers_[other];
    }
  }
  if (analyzer == nullptr) {
    WINNOW_ASSIGN(Analyzer opened, Analyzer::Open(*fields_[field].analyzer));
    analyzer = std::make_shared<Analyzer>(std::move(opened));
  }
  return analyzer.get();
}

Result<void> LeafPlanner::Split(const TextQuery& words, Tokenizer& tokenizer) {
  typed_.clear();
  if (words.kind == TextQuery::Kind::kAnyWord) {
    typed_.emplace_back();
    return {};
  }
  const std::string encoded = words.has_wildcards ? EncodeWildcards(words.text) : std::string();
  const std::string_view text = words.has_wildcards ? encoded : words.text;
  tokenizer.Start(text, words.has_wildcards);
  for (TextWord word{}; typed_.size() <= kPlannedWordsMax && tokenizer.Next(word);) {
    const std::string_view bytes = text.substr(word.begin, word.end - word.begin);
    const bool has_wildcards = std::ranges::any_of(bytes, IsWildcard);
    if (has_wildcards && IsHashedWord(word.written)) {
      return Fail(ErrorCode::kInvalidInput, "a word with wildcards has more than {} bytes",
                  kWordBytesMax);
    }
    typed_.push_back(
        {std::string(word.written), word.begin, word.end, word.is_ideograph, has_wildcards});
  }
  if (words.has_wildcards && typed_.size() > 1) ResolveLoneWildcards();
  return {};
}

// Among other words, one of only wildcards is any word. Ideographs are found anywhere in a run, so
// at either end of one it is nothing, and within one each ? is a character.
void LeafPlanner::ResolveLoneWildcards() {
  std::vector<TypedWord> resolved;
  for (std::size_t i = 0; i < typed_.size(); ++i) {
    const TypedWord& word = typed_[i];
    if (!std::ranges::all_of(word.written, IsWildcard)) {
      resolved.push_back(word);
      continue;
    }
    const bool is_last = i + 1 == typed_.size();
    const bool is_in_run =
        (i != 0 && typed_[i - 1].is_ideograph && typed_[i - 1].end == word.begin) ||
        (!is_last && typed_[i + 1].is_ideograph && typed_[i + 1].begin == word.end);
    const std::size_t least = is_in_run && (i == 0 || is_last) ? 0 : 1;
    const std::size_t characters = is_in_run ? std::ranges::count(word.written, kOneCharacter) : 0;
    resolved.resize(resolved.size() + std::max(least, characters));
  }
  typed_ = std::move(resolved);
}

// With no `phrase` the field is not searched, and only tells where else its words occur.
Result<void> LeafPlanner::PlanField(const TextQuery& words, std::uint32_t field, PlanNode* phrase) {
  WINNOW_ASSIGN(Analyzer * analyzer, AnalyzerOf(field));
  WINNOW_TRY(Split(words, analyzer->tokenizer()));
  planned_ += typed_.size();
  if (planned_ > kPlannedWordsMax) {
    return Fail(ErrorCode::kInvalidInput,
                "the text query has more than {} words, counting each once for every field",
                kPlannedWordsMax);
  }
  if (phrase != nullptr && words.is_exact && analyzer->stems() && !analyzer->has_exact_terms()) {
    return Fail(ErrorCode::kInvalidInput,
                "'{}' is to be found as written, in a field that keeps only stems: that needs "
                "index_exact_words='1'",
                Printable(words.text));
  }
  if (phrase != nullptr) phrase->kind = PlanNode::Kind::kPhrase;
  for (const TypedWord& typed : typed_) {
    PlannedLeaf leaf{.field = field,
                     .place = ++places_[field],
                     .position_max = words.position_max,
                     .boost = words.boost,
                     .starts_field = words.starts_field && &typed == &typed_.front(),
                     .ends_field = words.ends_field && &typed == &typed_.back()};
    const std::string& written = typed.written;
    leaf.is_stop_word = !written.empty() && !typed.has_wildcards &&
                        analyzer->IsStopWord({written, 0, 0, typed.is_ideograph});
    if (leaf.is_stop_word) leaf.position_max = 0;
    if (!written.empty() && !leaf.is_stop_word) {
      PlannedTerm term{.field = field, .text = {}, .pattern = {}};
      term.edits = typed.is_ideograph ? 0 : words.edits;
      term.swaps = words.swaps;
      if (!typed.has_wildcards) {
        term.text = words.is_exact ? analyzer->ExactTermOf(written) : analyzer->TermOf(written);
      }
      if (typed.has_wildcards || term.edits != 0) {
        const bool has_written = typed.has_wildcards || analyzer->has_exact_terms();
        term.pattern = has_written ? analyzer->ExactTermOf(written) : term.text;
      }
      AddTerm(std::move(term), typed, words.boost, phrase == nullptr ? nullptr : &leaf);
    }
    if (phrase == nullptr) continue;
    phrase->parts.push_back(
        {PlanNode::Kind::kLeaf, static_cast<std::uint32_t>(plan_.leaves.size())});
    plan_.leaves.push_back(leaf);
  }
  return {};
}

void LeafPlanner::AddTerm(PlannedTerm term, const TypedWord& typed, float boost,
                          PlannedLeaf* leaf) {
  const auto known = words_by_bytes_.find({typed.begin, typed.end});
  if (leaf == nullptr && (known == words_by_bytes_.end() || !term.pattern.empty())) return;
  std::string key = term.text;
  if (!term.pattern.empty()) key += fmt::format(" {} {}", term.pattern, term.edits);
  if (known != words_by_bytes_.end()) {
    term.word = known->second;
  } else {
    term.word = word_numbers_.Add(TermKey(key));
    if (term.word == plan_.words.size()) plan_.words.push_back({ShowTerm(term), {}, boost});
    if (fields_.size() > 1) words_by_bytes_[{typed.begin, typed.end}] = term.word;
  }
  key += ' ';
  key += std::to_string(term.field);
  const std::uint32_t number = term_numbers_.Add(TermKey(key));
  std::vector<std::uint32_t>& terms = plan_.words[term.word].terms;
  if (std::ranges::find(terms, number) == terms.end()) terms.push_back(number);
  if (leaf != nullptr) {
    leaf->term = number;
    leaf->word = term.word;
  }
  if (number == plan_.terms.size()) plan_.terms.push_back(std::move(term));
}

}  // namespace winnow
